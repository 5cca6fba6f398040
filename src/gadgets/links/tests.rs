use proptest::prelude::*;
use pulldown_cmark::{Event, Tag};
use serde_json::json;

use super::*;
use crate::sys::markdown;
use crate::testing::{seeded, typed};

const UBUNTU: &str = "file://wsl.localhost/Ubuntu";

fn in_wsl(wsl: serde_json::Value) -> Linker {
    Linker::new("/home/me/app", "/home/me", Some(typed(wsl)))
}

fn ubuntu() -> Linker {
    in_wsl(json!({ "distro": "Ubuntu" }))
}

#[track_caller]
fn check_uris(linker: &Linker, cases: &[(&str, &str)]) {
    for (path, uri) in cases {
        assert_eq!(
            linker.to_uri(path).unwrap(),
            uri.replace("UBUNTU", UBUNTU),
            "{path}"
        );
    }
}

#[test]
fn under_wsl_each_path_gets_a_drive_or_the_wsl_host() {
    check_uris(
        &ubuntu(),
        &[
            ("/mnt/c/My Files/a.txt", "file:///C:/My%20Files/a.txt"),
            ("/mnt/d", "file:///D:/"),
            ("/mnt/wsl/a", "UBUNTU/mnt/wsl/a"),
            ("/mnt/c/../../etc", "UBUNTU/etc"),
            ("~", "UBUNTU/home/me"),
            ("~other", "UBUNTU/home/me/app/~other"),
            (
                "../文档/#1 (50%).md",
                "UBUNTU/home/me/文档/%231%20%2850%25%29.md",
            ),
            (r"c:\Users\me", "file:///C:/Users/me"),
            (r"\\?\C:\a", "file:///C:/a"),
            (r"\\wsl$\Debian\etc", "file://wsl.localhost/Debian/etc"),
            (
                "//WSL.localhost/Debian/etc",
                "file://wsl.localhost/Debian/etc",
            ),
            (r"\\nas\share\a b", "file://nas/share/a%20b"),
            ("file:///home/a%20b", "UBUNTU/home/a%20b"),
            ("file://localhost/mnt/c/a", "file:///C:/a"),
            ("file:///C:/a", "file:///C:/a"),
            ("file://C:/a", "file:///C:/a"),
            ("file://wsl.localhost/Ubuntu/a", "UBUNTU/a"),
        ],
    );
}

#[test]
fn the_automount_root_and_the_name_of_the_distribution_count() {
    check_uris(
        &in_wsl(json!({ "distro": "My Linux", "automountRoot": "/" })),
        &[
            ("/c/a", "file:///C:/a"),
            ("/mnt/c/a", "file://wsl.localhost/My%20Linux/mnt/c/a"),
        ],
    );
    let nameless = in_wsl(json!({}));
    check_uris(
        &nameless,
        &[("/mnt/c/a", "file:///C:/a"), ("/etc", "file:///etc")],
    );
    assert_eq!(
        leaks::find(&nameless, "file:///etc file:///mnt/c/a"),
        ["/mnt/c/a"]
    );
}

#[test]
fn elsewhere_a_uri_is_the_ordinary_one() {
    let linux = Linker::new("/app", "/home/me", None);
    check_uris(
        &linux,
        &[
            ("/mnt/c/a", "file:///mnt/c/a"),
            (r"a\b", "file:///app/a%5Cb"),
        ],
    );
    assert!(leaks::find(&linux, "file:///etc").is_empty());
    check_uris(
        &Linker::new(r"D:\app", r"C:\Users\me", None),
        &[
            (r"src\a.ts:3", "file:///D:/app/src/a.ts"),
            (r"~\a", "file:///C:/Users/me/a"),
        ],
    );
}

#[test]
fn only_a_line_suffix_is_dropped() {
    for suffix in [
        ":12", ":12:", ":12:3:", "?line=3", ":12:3", ":12-20", "#L12", "#L12-20", "#L12-L20",
    ] {
        assert_eq!(without_line(&format!("v-1{suffix}")), "v-1");
    }
    for name in [
        "a-12",
        "a12",
        "a:",
        "a#12",
        "a#L",
        "q?.txt",
        ":12",
        "2024-01-02",
    ] {
        assert_eq!(without_line(name), name);
    }
}

#[test]
fn the_scan_finds_what_windows_would_refuse() {
    let cases: &[(&str, &[&str])] = &[
        (
            "See file:///a/b.txt, (FILE://localhost/c) and <file:/d>.",
            &["/a/b.txt", "/c", "/d"],
        ),
        (
            "[x](file:///a%20b) [y](<file:///a b>) [z][1]\n\n[1]: file:///c:3",
            &["/a b", "/c:3"],
        ),
        (
            "file:///a/__init__.py **file:///b** _file:///c_",
            &["/a/__init__.py", "/b", "/c"],
        ),
        (
            r"file:///a.ts—it file:///b's 见file:///说明.md这个 file:///c\_d,file:///e",
            &["/a.ts", "/b", "/说明.md", "/c_d", "/e"],
        ),
        ("Done!file:///a $HOME file:///b", &["/a", "/b"]),
        (
            "https://x.org/?u=file:///a www.x.org/file:///b git+file:///c [x](file:///d e)",
            &[],
        ),
        (
            r"![see file:///a](u) $file:///b$ \( f[x](file:///c) \)",
            &[],
        ),
        ("$$\n\nfile:///a\n\n$$\n\n[^1]: file:///b", &[]),
        (
            "[api](/api/users) file:///home/<user>/x file:///a/${B} file:///a/*.log",
            &[],
        ),
        ("见file:///文档/a.md。好", &["/文档/a.md"]),
        (
            "file:///app/(shop)/[...slug].tsx",
            &["/app/(shop)/[...slug].tsx"],
        ),
        ("|a|b|\n|-|-|\n|file:///a|c|", &["/a"]),
        (
            "`file:///a` ``[x](/b)``\n\n~~~\nfile:///c\n~~~\n\n    file:///d",
            &[],
        ),
        ("> - ```\n>   file:///a", &[]),
        (
            "file:///home/... [x](/a/.../b) file:///a/…. file:/// file://",
            &[],
        ),
        (
            "file:///C:/a file://wsl$/U/a [file:///a](https://a.b) profile:///a",
            &[],
        ),
        (
            "[a](//cdn.example/a) [b](#top) [c](src/a.ts) [d](mailto:a@b.c)",
            &[],
        ),
    ];
    for (reply, expected) in cases {
        assert_eq!(leaks::find(&ubuntu(), reply), *expected, "{reply}");
    }
}

#[test]
fn a_repair_changes_only_where_a_link_leads() {
    for (reply, expected) in [
        (
            r#"a [*b* `c`\]](file:///d "e") f"#,
            r"a [*b* `c`\]](UBUNTU/d) f",
        ),
        ("[](file:///mnt/c/a:1)", "[](file:///C:/a)"),
        (
            "<file:///a>, file:///b_.",
            r"[file:///a](UBUNTU/a), [file:///b_](UBUNTU/b_).",
        ),
        (
            "$x$ is\nfile:///a.ts—it costs $5, [b](file:///b?line=3)",
            "$x$ is\n[file:///a.ts](UBUNTU/a.ts)—it costs $5, [b](UBUNTU/b)",
        ),
        (
            "[a] [a][] [b][a]\n\n[a]: file:///a",
            "[a](UBUNTU/a) [a](UBUNTU/a) [b](UBUNTU/a)\n\n[a]: file:///a",
        ),
        (
            "[a](/no/such/file) `file:///a`",
            "[a](/no/such/file) `file:///a`",
        ),
    ] {
        assert_eq!(
            leaks::repair(&ubuntu(), &mut leaks::Memory::default(), reply),
            expected.replace("UBUNTU", UBUNTU)
        );
    }
}

#[cfg(unix)]
#[test]
fn a_redraw_asks_the_disk_nothing_new() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a");
    let reply = format!("[a]({})", file.display());
    let mut memory = leaks::Memory::default();
    let is_linked = |memory: &mut _| leaks::repair(&ubuntu(), memory, &reply) != reply;
    assert!(!is_linked(&mut memory));
    std::fs::write(&file, "").unwrap();
    assert!(!is_linked(&mut memory));
    memory.forget_missing();
    assert!(is_linked(&mut memory));
    std::fs::remove_file(&file).unwrap();
    memory.forget_missing();
    assert!(is_linked(&mut memory));
}

#[test]
fn no_run_of_marks_makes_the_scan_quadratic() {
    for piece in [r"\\", "$a ", r"a \( ", "www.", "a$$\n\n", "file:/a,", "["] {
        let reply = piece.repeat(40_000) + " file:/a";
        let started = std::time::Instant::now();
        scan::mentions(&reply);
        assert!(started.elapsed().as_secs() < 5, "{piece}");
    }
}

fn any_markdown() -> impl Strategy<Value = String> {
    let pieces = r"(file:///a|file:/|/mnt/c|\]\(|\]: |\.\.\.|\n\n|[\[\]()<>*_~`\\!|&é。—$' \n-])";
    let piece = prop::string::string_regex(pieces).unwrap();
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, ..seeded() })]

    #[test]
    fn any_name_survives_a_markdown_parser_and_a_url_parser(name in "[ -.0-~é文😀\u{3000}]{1,12}") {
        let path = format!("/no/such/{name}.x");
        let citation = ubuntu().citation(&path);
        let (mut label, mut targets) = (String::new(), Vec::new());
        for event in markdown::parse(&citation.markdown) {
            match event {
                Event::Start(Tag::Link { dest_url, .. }) => targets.push(dest_url),
                Event::Text(text) => label.push_str(&text),
                _ => {}
            }
        }
        prop_assert_eq!(&label, &path);
        prop_assert_eq!(targets.len(), 1);
        let url = url::Url::parse(&targets[0]).unwrap();
        prop_assert_eq!(url.host_str(), Some("wsl.localhost"));
        prop_assert_eq!(place::decode(url.path()), format!("/Ubuntu{path}"));
        prop_assert!(leaks::find(&ubuntu(), &citation.markdown).is_empty());
    }

    #[test]
    fn no_name_puts_a_control_in_a_link(name in "[\\x00-\\x20\\x7f-\\xa0\\[\\]a]{0,12}") {
        let link = ubuntu().citation(&format!("/{name}")).markdown;
        prop_assert!(!link.contains(char::is_control));
    }

    #[test]
    fn mentions_never_overlap_and_text_without_a_leak_is_kept(reply in any_markdown()) {
        let mentions = scan::mentions(&reply);
        prop_assert!(mentions.windows(2).all(|pair| pair[0].range.end <= pair[1].range.start));
        let is_changed = leaks::repair_draft(&ubuntu(), &reply) != reply;
        prop_assert!(!is_changed || !leaks::find(&ubuntu(), &reply).is_empty());
    }
}
