use proptest::prelude::*;

use super::*;

/// Spells a tree as `tag(children)`, with an item's number before it.
fn spelled(nodes: &[Node]) -> String {
    let spell = |node: &Node| match node {
        Node::Text { text, .. } => text.clone(),
        Node::Element(Element { tag, children, number, .. }) => {
            format!("{}{tag}({})", number.map(|number| number.to_string()).unwrap_or_default(), spelled(children))
        }
    };
    nodes.iter().map(spell).collect()
}

#[test]
fn what_only_looks_like_markup_stays() {
    for text in [
        "5*3 = 15 and 4*2 = 8, or x**2 + y**2 and (a+b)*c*d",
        "__init__.py, obj.__class__ and __name__ == '__main__'",
        r"C:\Users\me\.config, \\server\share\_old\*.txt and \d+\.\d+",
        "src/*.rs and lib/*.rs, or *.js,*.ts",
        "~/a, ~5 min~ and 3~5개",
        "[1]: https://e.example/a",
        "[^note]: See [the list][1]",
        "handlers[0](event) and [auth.rs](src/auth.rs:12)",
        r"\(a_1 * b_2\) and \[x^* = \{y \mid z_*\}\] and $a_{i}*b_{j}*c$",
        "$$\n\\begin{pmatrix} a \\\\\n- b \\end{pmatrix}\n=\nc\n$$",
        "&lt;b&gt; &amp; &#35;",
        "def f():\n    return 1",
    ] {
        assert_eq!(spelled(&blocks(text)), format!("p({text})"));
    }
}

#[test]
fn markup_is_still_read() {
    for (text, expected) in [
        ("**注意：**请先备份，再点**「保存」**按钮", "p(strong(注意：)请先备份，再点strong(「保存」)按钮)"),
        ("**보증금(전세)**은 **`a`**를", "p(strong(보증금(전세))은 strong(code(a))를)"),
        ("**$5** or **$10**, *so* _so_ ~~no~~", "p(strong($5) or strong($10), em(so) em(so) del(no))"),
        (r"snake\_case, `a\b __c__` and **$x_1$**", r"p(snake_case, code(a\b __c__) and strong($x_1$))"),
        ("```sh\necho $a_b$ \\\n  ~/c\n```", "pre(echo $a_b$ \\\n  ~/c\n)"),
        ("~~~\na\n~~~\n\n___", "pre(a\n)hr()"),
        ("1. a\n```\nb\n```\n2. c\n7. d", "ol(1li(a))pre(b\n)ol(2li(c)7li(d))"),
        ("|a|\n|-|\n|b|c|d|", "table(tr(th(a))tr(td(b)td(c|d)))"),
    ] {
        assert_eq!(spelled(&blocks(text)), expected);
    }
}

#[test]
fn an_address_keeps_its_signs() {
    let address = "https://e.example/~a/__b__?c&amp;d";
    let [Node::Element(paragraph)] = &blocks(&format!("[e]({address})"))[..] else { panic!() };
    assert!(matches!(&paragraph.children[..], [Node::Element(link)] if link.href.as_deref() == Some(address)));
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn no_letter_is_lost_or_invented(text in r"([*_~$\\\[\]()`|#>:&;\n -]|\*\*|é|中|：){0,40}") {
        let letters = |text: &str| text.chars().filter(|c| "é中：。x".contains(*c)).collect::<String>();
        // The rest of a fence's first line is its language.
        prop_assume!(!text.contains("```") && !text.contains("~~~"));
        prop_assert_eq!(letters(&spelled(&blocks(&text))), letters(&text));
    }
}
