//! Publishing from end to end, in a scratch project.

use std::fs;

use tempfile::TempDir;

use super::*;

/// A page with no body, in a file named after its code.
pub fn page(code: &str, title: &str, parent_code: Option<&str>) -> Page {
    Page {
        code: code.to_owned(),
        title: title.to_owned(),
        summary: String::new(),
        tags: Vec::new(),
        parent_code: parent_code.map(str::to_owned),
        body: String::new(),
        file: format!("{code}.md"),
    }
}

fn guide(body: &str) -> Page {
    Page {
        body: body.to_owned(),
        ..page("a", "Guide", None)
    }
}

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn at(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, content: &str) {
        write_file(&self.at(file), content).unwrap();
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.at(file)).unwrap()
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.at(folder)).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        names
    }

    /// Publishes with nothing on `PATH` but the project's `bin`.
    async fn publish(&self, pages: Vec<Page>) -> Result<Published> {
        let search_path = self.at("bin").into_os_string();
        publish_with(&search_path, self.0.path(), &self.at("docs"), pages).await
    }

    async fn refusal(&self) -> String {
        self.publish(vec![guide("")]).await.unwrap_err().message
    }
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part} is not in:\n{text}");
    }
}

#[tokio::test]
async fn links_and_images_follow_their_pages() {
    let project = Project::new();
    project.write("docs/img/my plan.png", "picture");
    let child = Page {
        tags: vec!["how: to".to_owned()],
        body: "# Set up\n[Up](../a.md#part) ![Plan](../img/my%20plan.png) [Gone](no.md)".to_owned(),
        file: "deep/b.md".to_owned(),
        ..page("b", "Set up", Some("a"))
    };
    let pages = vec![guide("[Down](deep/b.md)"), child];
    let published = project.publish(pages).await.unwrap();

    let home = Url::parse(&published.url).unwrap().to_file_path().unwrap();
    assert_eq!(home, project.at("docs/.retype/index.html"));
    assert_eq!(serde_json::json!(published)["renderer"], "built-in");
    assert_eq!(published.pages, 2);
    assert_has(&published.notes[0], &["folder: no.md in deep/b.md."]);

    let image = format!("assets/{}", project.names_in("docs/.retype/assets")[0]);
    assert_eq!(project.read(&format!("docs/.retype/{image}")), "picture");
    assert_eq!(
        project.read(&format!("docs/.retype-src/{image}")),
        "picture"
    );
    assert_eq!(
        project.read("docs/.retype-src/guide/set-up.md"),
        format!(
            "---\ntitle: \"Set up\"\ntags: [\"how: to\"]\nmeta: {{\"description\":\"Set up\"}}\n---\n\n\
             # Set up\n\n[Up](../guide.md#part) ![Plan](../{image}) [Gone](no.md)\n"
        )
    );
    assert_has(
        &project.read("docs/.retype/guide/set-up.html"),
        &[
            r#"href="../guide.html#part""#,
            &format!(r#"src="../{image}""#),
            r#"href="../guide/set-up.html" aria-current="page""#,
        ],
    );
}

#[tokio::test]
async fn markdown_extensions_render() {
    let project = Project::new();
    let body = "## A `b`?\n## A b\n- [x] ~~done~~[^N]\n\n|n|\n|-:|\n|1|\n\n[^n]: Note";
    project.publish(vec![guide(body)]).await.unwrap();
    assert_has(
        &project.read("docs/.retype/guide.html"),
        &[
            r#"<h2 id="a-b">"#,
            r#"<h2 id="a-b-1">"#,
            r#"type="checkbox""#,
            "<del>done</del>",
            r#"<td align="right">1</td>"#,
            r##"href="#note:n""##,
            r#"id="note:n""#,
        ],
    );
}

#[tokio::test]
async fn nothing_runs_or_is_fetched() {
    let project = Project::new();
    project.write("docs/a.svg", "<svg/>");
    let markup = "</title><script>run()</script>";
    let body = "<script>run()</script><img src=//a.invalid/a.png onerror=run()><svg onload=run()>\n\n\
                [a](javascript:run()) [b](data:text/html,run()) [c](a.svg) \
                ![d](https://a.invalid/a.png) ![e](a.svg)";
    let hostile = Page {
        summary: markup.to_owned(),
        tags: vec![markup.to_owned()],
        title: format!("A{markup}"),
        ..guide(body)
    };
    project.publish(vec![hostile]).await.unwrap();

    let file = "a-title-script-run-script.html";
    assert_eq!(
        project.names_in("docs/.retype"),
        [file, "index.html", "style.css"]
    );
    for file in [file, "index.html"] {
        let html = project.read(&format!("docs/.retype/{file}"));
        assert_has(&html, &["default-src 'none'", "&#60;script&#62;run()"]);
        for part in [
            "<script",
            "<svg",
            "=\"run",
            "javascript:",
            "data:text",
            "a.invalid",
        ] {
            assert!(!html.contains(part), "{part} is in:\n{html}");
        }
    }
}

#[tokio::test]
async fn only_a_page_that_nests_too_deeply_is_shown_as_typed() {
    for (piece, is_too_deep) in [("> ", true), ("<div>", true), ("- a<br>*b*\n", false)] {
        let project = Project::new();
        let body = piece.repeat(501) + "<script>";
        project.publish(vec![guide(&body)]).await.unwrap();
        let html = project.read("docs/.retype/guide.html");
        assert_eq!(html.contains("shown as typed"), is_too_deep);
        assert!(!html.contains("<script"));
    }
}

#[tokio::test]
async fn publishing_again_drops_stale_pages() {
    let project = Project::new();

    project.publish(vec![page("a", "Old", None)]).await.unwrap();
    project.write("docs/.retype/.DS_Store", "");
    project
        .publish(vec![page("a", "Index", None)])
        .await
        .unwrap();

    assert_eq!(
        project.names_in("docs/.retype-src"),
        ["index-a.md", "index.md"]
    );
    assert_eq!(
        project.names_in("docs/.retype"),
        ["index-a.html", "index.html", "style.css"]
    );
    assert_eq!(project.names_in("docs/.pi-bosun-publish"), ["lock"]);
    assert_eq!(project.read("docs/.retype/.gitignore"), "*\n");
    assert_eq!(project.read("docs/.retype-src/.gitignore"), "*\n");
}

#[tokio::test]
async fn two_publishers_leave_the_output_of_one() {
    let project = Project::new();
    let publish = |title| project.publish(vec![page("a", title, None)]);
    tokio::try_join!(publish("A"), publish("B")).unwrap();
    let winner = project.names_in("docs/.retype-src")[0].replace(".md", ".html");
    assert_eq!(
        project.names_in("docs/.retype"),
        [&winner, "index.html", "style.css"]
    );
}

#[tokio::test]
async fn the_users_files_are_never_replaced() {
    let project = Project::new();
    project.write("docs/.retype/index.html", "mine");
    assert_has(&project.refusal().await, &["holds index.html"]);
    assert_eq!(project.read("docs/.retype/index.html"), "mine");

    let project = Project::new();
    project.publish(vec![guide("")]).await.unwrap();
    project.write("docs/.retype/CNAME", "mine");
    assert_has(&project.refusal().await, &["holds CNAME"]);
}

#[tokio::test]
async fn no_pages_is_an_error() {
    let project = Project::new();
    let error = project.publish(Vec::new()).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidInput);
    assert!(!project.at("docs").exists());
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::symlink;
    use std::process::Command;
    use std::time::Duration;

    use tokio::io::AsyncReadExt;

    use super::*;

    const BUILDS: &str = "/bin/mkdir retype-site; echo by retype > retype-site/index.html";

    impl Project {
        /// Puts a program on `PATH` that says it is Retype, and otherwise runs `script`.
        fn install(&self, name: &str, script: &str) {
            let source = format!("#!/bin/sh\n[ $1 = --info ] && echo Retype v4 && exit\n{script}");
            self.write("script", &source);
            fs::create_dir_all(self.at("bin")).unwrap();
            // A file that this process wrote can be busy, if another test forked meanwhile.
            self.run("install", &["script", &format!("bin/{name}")]);
        }

        fn run(&self, program: &str, args: &[&str]) {
            let mut command = Command::new(program);
            let output = command.args(args).current_dir(&self.0).output().unwrap();
            assert!(output.status.success());
        }
    }

    #[tokio::test]
    async fn linked_output_folders_are_refused() {
        for link in [
            "docs",
            "docs/.retype",
            "docs/.retype-src",
            "docs/.pi-bosun-publish",
        ] {
            let (project, elsewhere) = (Project::new(), Project::new());
            fs::create_dir_all(project.at(link).parent().unwrap()).unwrap();
            symlink(elsewhere.0.path(), project.at(link)).unwrap();
            assert_has(&project.refusal().await, &["Nothing was published", link]);
            assert_eq!(fs::read_dir(&elsewhere.0).unwrap().count(), 0);
        }
    }

    #[tokio::test]
    async fn only_images_inside_the_docs_folder_are_copied() {
        let project = Project::new();
        project.write("out.png", "");
        project.write("docs/.env", "");
        symlink("../out.png", project.at("docs/link.png")).unwrap();
        symlink("..", project.at("docs/up")).unwrap();
        let body = "![](../out.png) ![](..%2Fout.png) ![](link.png) ![](up/out.png) ![](.env)";
        project.publish(vec![guide(body)]).await.unwrap();
        assert!(!project.at("docs/.retype/assets").exists());
        assert!(!project.at("docs/.retype-src/assets").exists());
    }

    #[tokio::test]
    async fn retype_builds_unless_a_page_includes_files() {
        let project = Project::new();
        project.install("retype", BUILDS);
        let published = project.publish(vec![guide("")]).await.unwrap();
        assert_eq!(published.renderer, Renderer::Retype);
        assert_eq!(project.read("docs/.retype/index.html"), "by retype\n");

        let snippet = guide(r#":::code source="../notes.txt" :::"#);
        let published = project.publish(vec![snippet]).await.unwrap();
        assert_eq!(published.renderer, Renderer::BuiltIn);
        assert_has(&published.notes[0], &["a.md has a :::code snippet"]);
    }

    #[tokio::test]
    async fn a_failing_retype_is_explained() {
        let project = Project::new();
        project.install("retype", &format!("{BUILDS}; echo ERROR: No key.; exit 1"));
        let published = project.publish(vec![guide("")]).await.unwrap();
        assert_eq!(
            published.notes,
            ["The built-in renderer was used. Retype built no site: ERROR: No key."]
        );
        assert_has(&project.read("docs/.retype/index.html"), &["guide.html"]);
    }

    #[tokio::test]
    async fn a_namesake_of_retype_is_passed_over() {
        let project = Project::new();
        fs::create_dir(project.at("bin")).unwrap();
        symlink("/bin/echo", project.at("bin/retype")).unwrap();
        let published = project.publish(vec![guide("")]).await.unwrap();
        assert_eq!(
            (published.renderer, published.notes),
            (Renderer::BuiltIn, vec![])
        );
    }

    #[tokio::test]
    async fn a_package_runs_unless_it_came_with_the_repository() {
        let project = Project::new();
        project.install("node", BUILDS);
        symlink(which::which("git").unwrap(), project.at("bin/git")).unwrap();
        project.write("node_modules/retypeapp/retype.js", "");
        project.run("git", &["init"]);
        let published = project.publish(vec![guide("")]).await.unwrap();
        assert_eq!(published.renderer, Renderer::Retype);

        project.run("git", &["add", "--force", "node_modules"]);
        let published = project.publish(vec![guide("")]).await.unwrap();
        assert_eq!(published.renderer, Renderer::BuiltIn);
        assert_has(
            &published.notes[0],
            &["node_modules came with the repository"],
        );
    }

    #[tokio::test]
    async fn cancelling_ends_retype_and_keeps_the_old_site() {
        let project = Project::new();
        project.publish(vec![page("a", "Old", None)]).await.unwrap();
        // Opening the pipe waits for Retype to start, and reading it waits for Retype to end.
        project.run("mkfifo", &["alive"]);
        let alive = project.at("alive");
        project.install(
            "retype",
            &format!("exec /bin/sleep 60 > '{}'", alive.display()),
        );
        let mut pipe = tokio::select! {
            pipe = tokio::fs::File::open(&alive) => pipe.unwrap(),
            outcome = project.publish(vec![guide("")]) => panic!("{outcome:?}"),
        };
        let ended = tokio::time::timeout(Duration::from_secs(20), pipe.read_u8()).await;
        assert_eq!(
            ended.unwrap().unwrap_err().kind(),
            std::io::ErrorKind::UnexpectedEof
        );
        assert_eq!(
            project.names_in("docs/.retype"),
            ["index.html", "old.html", "style.css"]
        );
    }
}
