//! Every route of the OpenAPI document, against each kind of token.

use serde_json::{Value, json};

use crate::home::{Home, said};
use crate::serve_client::{Client, Server, token};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Area {
    Open,
    Store,
    Admin,
    Metrics,
}

struct Route {
    /// With values that no store has in place of the path's parameters.
    line: String,
    area: Area,
    writes: bool,
}

/// The area goes by the path, and not by what the document claims: a new route holds chats until it is named here.
fn routes(server: &Server) -> Vec<Route> {
    let mut routes = vec![Route { line: "POST /mcp".into(), area: Area::Store, writes: false }];
    let document = server.stranger().get("/openapi.json");
    for (path, methods) in document["paths"].as_object().unwrap() {
        let area = match path.as_str() {
            "/health" | "/ready" => Area::Open,
            "/metrics" => Area::Metrics,
            path if path.starts_with("/admin/") => Area::Admin,
            _ => Area::Store,
        };
        for (method, operation) in methods.as_object().unwrap() {
            let line = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            routes.push(Route { line, area, writes: operation["tags"][0] == "writes" });
        }
    }
    assert!(routes.iter().filter(|route| route.area == Area::Store).count() > 25);
    assert!(routes.iter().filter(|route| route.area == Area::Admin).count() > 8);
    routes
}

/// The status and the body.
fn ask(client: &Client, route: &Route) -> (u16, String) {
    let client = client.with("accept", "application/json, text/event-stream").with("content-type", "application/json");
    let call = json!({ "name": "recent_chats", "arguments": {} });
    let body = match route.line.as_str() {
        "POST /mcp" => json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call }).to_string(),
        "POST /v1/search" => json!({ "query": "heron pike", "mode": "keyword" }).to_string(),
        _ => String::new(),
    };
    let response = client.send(&route.line, &body).unwrap();
    (response.status().as_u16(), String::from_utf8_lossy(response.body()).into_owned())
}

fn two_users() -> Home {
    let home = Home::with(&[said("heron", "The spare key is under the heron.")]);
    let file = home.file("other.jsonl", said("pike", "A pike lives in the weir.").to_string());
    home.json(&["import", "--no-embed", "--user=other", &file]);
    // No route then waits for a model.
    for user in ["default", "other"] {
        home.json(&["memory", "pause", "--user", user]);
    }
    home
}

#[test]
fn each_kind_of_token_reaches_its_own_routes_and_no_others() {
    let home = two_users();
    let server = Server::start(&home, &[]);
    let with = |flags: &[&str]| server.client(&token(&home, flags));
    let (store, admin, metrics) = (&[Area::Store][..], &[Area::Admin, Area::Metrics][..], &[Area::Metrics][..]);
    let kinds = [
        ("user", with(&[]), store, false),
        ("user, naming itself", with(&[]).with("ibid-user", "default"), store, false),
        ("read-only user", with(&["--read-only"]), store, true),
        ("user, naming another", with(&[]).with("ibid-user", "other"), &[], false),
        ("fixed user, naming another", with(&["--in=pond"]).with("ibid-user", "other"), &[], false),
        ("service", with(&["--service"]).with("ibid-user", "default"), store, false),
        ("read-only service", with(&["--service", "--read-only"]).with("ibid-user", "default"), store, true),
        ("admin", with(&["--admin"]), admin, false),
        ("admin, naming a user", with(&["--admin"]).with("ibid-user", "default"), admin, false),
        ("read-only admin", with(&["--admin", "--read-only"]), admin, true),
        ("metrics", with(&["--metrics"]).with("ibid-user", "default"), metrics, false),
    ];
    for (kind, client, areas, read_only) in kinds {
        let mut seen = String::new();
        for route in routes(&server) {
            let (status, body) = ask(&client, &route);
            let may = route.area == Area::Open || (areas.contains(&route.area) && !(read_only && route.writes));
            assert_eq!(status == 403, !may, "{kind}: {} {status} {body}", route.line);
            assert!(status != 401 && status < 500, "{kind}: {} {status} {body}", route.line);
            seen += &body;
        }
        assert_eq!(seen.contains("heron"), areas == store, "{kind}");
        assert!(!seen.contains("weir") && !seen.contains("chat-pike"), "{kind}");
    }
}

#[test]
fn no_route_but_the_probes_answers_without_a_live_token() {
    let home = two_users();
    let server = Server::start(&home, &[]);
    let ended = [&[][..], &["--admin"], &["--service"], &["--metrics"]].map(|flags| {
        let token = token(&home, flags);
        home.json(&["token", "revoke", &token]);
        server.client(&token)
    });
    for route in routes(&server) {
        for client in ended.iter().chain([&server.stranger()]) {
            let status = ask(&client.with("ibid-user", "default"), &route).0;
            assert_eq!(status, if route.area == Area::Open { 200 } else { 401 }, "{}", route.line);
        }
    }
}

#[test]
fn a_service_token_needs_one_user_who_exists() {
    let home = two_users();
    let server = Server::start(&home, &[]);
    let service = server.client(&token(&home, &["--service"]));
    let named = |user: &str| service.with("ibid-user", user);
    let cases = [
        (service.clone(), 400),
        (named("nobody"), 404),
        (named("Default"), 404),
        (named(""), 400),
        (named("..%2Fusers%2Fother"), 400),
        (named("%ff"), 400),
        (named("default").with("ibid-user", "other"), 400),
    ];
    for route in routes(&server).iter().filter(|route| route.area == Area::Store) {
        for (client, status) in &cases {
            assert_eq!(ask(client, route).0, *status, "{}", route.line);
        }
    }
    let users = server.client(&token(&home, &["--admin"])).get("/admin/users");
    assert_eq!(users["users"].as_array().unwrap().len(), 2);
    let first_chat = |client: Client| -> Value { client.get("/v1/chats")["chats"][0]["chat_id"].clone() };
    assert_eq!([first_chat(named("default")), first_chat(named("other"))], ["chat-heron", "chat-pike"]);
}

#[test]
fn a_token_that_is_fixed_to_a_project_administers_nothing() {
    let home = two_users();
    let server = Server::start(&home, &[]);
    for flags in [&["--in=pond"][..], &["--in=pond", "--service"]] {
        let client = server.client(&token(&home, flags)).with("ibid-user", "default");
        for route in routes(&server).iter().filter(|route| matches!(route.area, Area::Admin | Area::Metrics)) {
            assert_eq!(ask(&client, route).0, 403, "{}", route.line);
        }
        assert_eq!(client.refused("GET /v1/chats?in=other", ""), 403);
    }
    assert!(home.error(&["token", "create", "--admin", "--in=pond"]).contains("reaches no project"));
    assert!(home.error(&["token", "create", "--service", "--user=other"]).contains("no one user"));
}
