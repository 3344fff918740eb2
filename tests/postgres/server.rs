//! A server of one's own, to stop, freeze, kill and replace with its standby.

use std::fs::{self, File};
use std::io::Write;
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};

use tempfile::TempDir;

use super::certificate::Certificate;
use super::database::Database;
use super::{account, printed, process, program, wait_until};

/// Of both roles: the superuser `postgres`, and `keeper`, who owns the database `ibid` and may do nothing else.
pub const PASSWORD: &str = "quince-marmalade";

/// With `mmap`, a kill leaves nothing behind in `/dev/shm`.
const SETTINGS: &str = "
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
dynamic_shared_memory_type = mmap
";

pub struct Postgres {
    folder: TempDir,
    pub port: u16,
    running: Option<Child>,
}

impl Postgres {
    /// With PostgreSQL's defaults, under which a commit waits for the disk.
    pub fn durable() -> Self {
        Self::with("")
    }

    pub fn quick() -> Self {
        Self::with("fsync = off")
    }

    fn with(settings: &str) -> Self {
        let mut server = Self::unmade();
        server.write("password", PASSWORD.as_bytes());
        let mut initdb = server.program("initdb");
        initdb.args(["--no-sync", "--username=postgres", "--auth=scram-sha-256", "--pwfile=password"]);
        // An operator's database seldom sorts by bytes.
        printed(initdb.args(["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]));
        server.configure(&format!("{SETTINGS}{settings}"));
        server.start();
        let first = Database::at(url("postgres", &[&server], "postgres"));
        first.sql(&format!("CREATE ROLE keeper LOGIN PASSWORD '{PASSWORD}'"));
        first.sql("CREATE DATABASE ibid OWNER keeper");
        server
    }

    fn unmade() -> Self {
        // Not under TMPDIR, which another account may be unable to enter.
        let folder = tempfile::Builder::new().prefix("ibid-postgres-").tempdir_in("/tmp").unwrap();
        account::give(folder.path());
        Self { folder, port: 0, running: None }
    }

    /// A copy that follows this server, which does not wait for it.
    pub fn standby(&self) -> Self {
        let (mut standby, source) = (Self::unmade(), self.as_superuser());
        let flags = ["--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--dbname"];
        printed(standby.program("pg_basebackup").args(flags).arg(&source.url));
        standby.start();
        standby
    }

    /// From here on, a commit returns only once the standby has it.
    pub fn synchronous_standby(&self) -> Self {
        // The copy comes first, or once promoted it would wait for a standby of its own.
        let (standby, own) = (self.standby(), self.as_superuser());
        self.configure("synchronous_standby_names = '*'");
        own.sql("SELECT pg_reload_conf()");
        wait_until(|| own.sql("SELECT sync_state FROM pg_stat_replication") == "sync");
        standby
    }

    /// Returns when it takes writes.
    pub fn promote(&self) {
        printed(self.program("pg_ctl").arg("promote"));
    }

    pub fn database(&self) -> Database {
        Database::at(Self::url_of(&[self]))
    }

    pub fn as_superuser(&self) -> Database {
        Database::at(url("postgres", &[self], "ibid"))
    }

    pub fn url_of(servers: &[&Self]) -> String {
        url("keeper", servers, "ibid")
    }

    /// Restarts, and then refuses every plain connection.
    pub fn require_tls(&mut self, certificate: &Certificate) {
        self.stop();
        self.write("data/server.crt", &fs::read(certificate.file()).unwrap());
        self.write("data/server.key", &fs::read(certificate.key()).unwrap());
        self.write("data/pg_hba.conf", b"hostssl all all 127.0.0.1/32 scram-sha-256\n");
        self.configure("ssl = on");
        self.start();
    }

    /// On the port that it had before, if any.
    pub fn start(&mut self) {
        if self.port == 0 {
            self.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        }
        let (port, log) = (self.port.to_string(), self.path("log"));
        let mut postgres = self.program("postgres");
        postgres.args(["-p", &port]).stderr(File::create(&log).unwrap());
        let child = self.running.insert(postgres.spawn().unwrap());
        wait_until(|| {
            assert!(child.try_wait().unwrap().is_none(), "{}", fs::read_to_string(&log).unwrap());
            program("pg_isready").args(["--quiet", "--host=127.0.0.1", "--port", &port]).status().unwrap().success()
        });
    }

    /// Ends the sessions and shuts down in good order.
    pub fn stop(&mut self) {
        self.end("INT");
    }

    /// As when its machine loses power: no process gets to say or write anything more.
    pub fn kill(&mut self) {
        let lock = fs::read_to_string(self.path("data/postmaster.pid")).unwrap();
        let family = self.freeze();
        process::signal("KILL", &family);
        self.running.take().unwrap().wait().unwrap();
        wait_until(|| family.iter().all(|&process| process::has_ended(process)));
        // The seventh line names a segment of shared memory, which would stay until the machine restarts.
        let segment = lock.lines().nth(6).and_then(|line| line.split_whitespace().nth(1)).unwrap();
        let _ = Command::new("ipcrm").args(["-m", segment]).output();
    }

    /// As when the network drops its packets: connections stay open, and get no answer. Returns its processes.
    pub fn freeze(&self) -> Vec<u32> {
        // First the parent, which would start more.
        process::signal("STOP", &[self.id()]);
        wait_until(|| process::is_frozen(self.id()));
        let family = self.family();
        process::signal("STOP", &family);
        family
    }

    pub fn thaw(&self) {
        process::signal("CONT", &self.family());
    }

    pub fn cpu_seconds(&self) -> f64 {
        process::cpu_seconds(self.id())
    }

    fn id(&self) -> u32 {
        self.running.as_ref().expect("the server runs").id()
    }

    fn family(&self) -> Vec<u32> {
        [process::children(self.id()), vec![self.id()]].concat()
    }

    fn end(&mut self, signal: &str) {
        if self.running.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None))) {
            self.thaw();
            process::signal(signal, &[self.id()]);
        }
        if let Some(mut child) = self.running.take() {
            let _ = child.wait();
        }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, contents: &[u8]) {
        fs::write(self.path(name), contents).unwrap();
        account::give(&self.path(name));
    }

    fn configure(&self, settings: &str) {
        writeln!(File::options().append(true).open(self.path("data/postgresql.conf")).unwrap(), "{settings}").unwrap();
    }

    fn program(&self, name: &str) -> Command {
        let mut command = program(name);
        command.current_dir(&self.folder).env("PGDATA", self.path("data"));
        account::run_as_owner(&mut command, self.folder.path());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.end("QUIT");
    }
}

fn url(role: &str, servers: &[&Postgres], database: &str) -> String {
    let hosts: Vec<String> = servers.iter().map(|server| format!("127.0.0.1:{}", server.port)).collect();
    format!("postgres://{role}:{PASSWORD}@{}/{database}", hosts.join(","))
}
