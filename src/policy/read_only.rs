//! Whether a Bash command line only reads. Whatever is not known to is refused.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::shell::{
    self, Callee, GIT_VALUED_OPTIONS, Invocation, Options, Redirection, UNKNOWN, Word, is_listed,
};
use crate::sys::text::pattern;

/// Programs and builtins that write nothing, whatever their arguments. What a wrapper among them
/// runs is judged by itself.
const READERS: &str = ": [ b2sum basename break cat cd cksum cmp column comm command \
    continue cut df diff dirname du echo egrep env eval exit expand expr false fd fdfind fgrep fmt \
    fold free grep head hexdump id join jq local ls md5sum nice nl nproc od paste popd printenv \
    printf ps pushd pwd read readlink realpath return rev seq set sha1sum sha256sum shasum shift \
    sleep stat strings tac tail test timeout tr true type uname uptime wc whereis which whoami \
    xargs zcat zgrep export";

/// Programs that only read unless they are given one of these options.
#[rustfmt::skip]
const READERS_WITHOUT: &[(&str, &str, &str)] = &[
    // Program, its options that take a value, and those that write or run something.
    ("base64", "-w -b",                          "-o --output"),
    ("date", "-d -I -r",                         "-s --set"),
    ("file", "",                                 "-C --compile"),
    ("rg",   "-e -g -t -T -r --regexp --glob",   "--pre --hostname-bin"),
    ("sort", "-k -t -S -T",                      "-o --output --compress-program"),
    ("time", "-f",                               "-o --output"),
    ("tree", "-L -I -P",                         "-o -R"),
    ("yq",   "-o -p",                            "-i -s --inplace --in-place --split-exp"),
];

const GIT_READERS: &str = "annotate blame cat-file check-attr check-ignore cherry count-objects \
    describe diff diff-files diff-index diff-tree for-each-ref grep log ls-files ls-tree \
    merge-base name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref status \
    version whatchanged";
const FIND_WRITES: &str = "-delete -fls -fprint -fprint0 -fprintf";
const SINKS: &str = "/dev/null /dev/stdout /dev/stderr";
const SYSTEM_FOLDERS: &str = "/bin /usr/bin /usr/local/bin /opt/homebrew/bin";
/// Agents set these so that git never waits. A read with no terminal starts no pager or editor.
const QUIETING_VARIABLES: &str =
    "GIT_EDITOR GIT_MERGE_AUTOEDIT GIT_OPTIONAL_LOCKS GIT_PAGER GIT_TERMINAL_PROMPT";

/// Variables that make a harmless program run another.
static STEERING_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern("^(PATH|HOME|ENV|PS4|(BASH|DYLD|GIT|LD|XDG)_.*|.*(_OPTIONS|_CONFIG_PATH))$")
});

/// Commands that print, skip or substitute, and so not `w`, `e` or their flags.
static PRINTING_SED: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"(\d+(~\d+)?|\$|\+\d+|/(\\.|[^/\\])*/I?)";
    let substitutions = ["/", r"\|", "#", ",", "@", ":"]
        .map(|mark| {
            format!(
                r"[sy]{mark}(\\.|\[[^\]]+\]|[^{mark}\\\[])*{mark}(\\.|[^{mark}\\])*{mark}[gIip0-9]*"
            )
        })
        .join("|");
    let command = format!("({address}(,{address})?)? *!? *([{{}}dDgGhHnNpPqQx=]|{substitutions})");
    pattern(&format!(r"^[\s;]*({command}[\s;]*)*$"))
});
static AWK_STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#""(\\.|[^"\\])*""#));
static AWK_WRITE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"system\s*\(|@(load|include)|\|&?\s*getline|print[^;}]*[>|]"));

/// The first part of `line` that may change something, as a sentence. `also_allowed` holds the
/// starts of commands that the user vouches for, such as `cargo tree`.
pub fn objection(line: &str, cwd: &Path, home: &Path, also_allowed: &[String]) -> Option<String> {
    let invocations = match shell::invocations(line, cwd, home) {
        Ok(invocations) => invocations,
        Err(error) => return Some(error.message),
    };
    invocations.iter().find_map(|invocation| {
        if let Some(file) = written_file(invocation) {
            return Some(format!("`> {}` writes a file.", file.replace(UNKNOWN, "…")));
        }
        if let Some(name) = steering_variable(invocation) {
            return Some(format!("Setting `{name}` can make a program run another."));
        }
        let is_vouched_for = |start: &String| starts_with(invocation, start);
        let passes = only_reads(invocation) || also_allowed.iter().any(is_vouched_for);
        (!passes).then(|| format!("`{}` is not known to only read.", invocation.show()))
    })
}

fn written_file(invocation: &Invocation) -> Option<&str> {
    invocation
        .redirections
        .iter()
        .find_map(|redirection| match redirection {
            Redirection::Write(file) if !is_listed(SINKS, &file.text) => Some(file.as_str()),
            _ => None,
        })
}

fn steering_variable(invocation: &Invocation) -> Option<&str> {
    let given_to_env = invocation
        .arguments()
        .iter()
        .filter(|_| invocation.program() == "env")
        .filter_map(|word| Some(word.text.split_once('=')?.0));
    let assigned = invocation.assigned.iter().map(String::as_str);
    assigned
        .chain(given_to_env)
        .find(|name| STEERING_VARIABLE.is_match(name) && !is_listed(QUIETING_VARIABLES, name))
}

fn starts_with(invocation: &Invocation, start: &str) -> bool {
    let mut words = invocation.words.iter();
    let mut wanted = start.split_whitespace().peekable();
    wanted.peek().is_some()
        && wanted.all(|wanted| words.next().is_some_and(|word| word.text == wanted))
}

fn only_reads(invocation: &Invocation) -> bool {
    let Some(name) = invocation.words.first() else {
        return true;
    };
    if invocation.callee != Callee::Program {
        return invocation.callee == Callee::Function;
    }
    // `./ls` is the project's own program, whatever it is called.
    let (folder, program) = name.text.rsplit_once('/').unwrap_or(("/bin", &name.text));
    if !is_listed(SYSTEM_FOLDERS, folder) || program.contains(UNKNOWN) {
        return false;
    }
    let arguments = invocation.arguments();
    let has_one_file = |valued| match Options::anywhere(arguments, valued).operands[..] {
        [] => true,
        [file] => file.is_known(),
        _ => false,
    };
    match program {
        _ if is_listed(READERS, program) => true,
        _ if asks_about_itself(program, arguments) => true,
        "git" => git_only_reads(arguments),
        "sed" | "gsed" => sed_only_reads(arguments),
        "awk" | "gawk" => awk_only_reads(arguments),
        "find" => !arguments
            .iter()
            .any(|word| is_listed(FIND_WRITES, &word.text)),
        "bash" | "sh" => arguments.first().is_some_and(|first| first.text == "-c"),
        // A second operand is where these write.
        "uniq" => has_one_file("-f -s -w"),
        "xxd" => has_one_file("-c -g -l -s"),
        "pip" | "pip3" => first_is_listed("freeze list show", arguments),
        "tar" => first_is_listed("tf tvf tzf tzvf -tf -tvf -tzf -tzvf", arguments),
        "unzip" => first_is_listed("-l -p", arguments),
        "npm" | "pnpm" => first_is_listed("ls list view why", arguments),
        _ => READERS_WITHOUT.iter().any(|(name, valued, writing)| {
            *name == program && !Options::anywhere(arguments, valued).has(writing)
        }),
    }
}

/// To other programs than these, `-v` means "verbose".
fn asks_about_itself(program: &str, arguments: &[Word]) -> bool {
    let is_toolchain = is_listed(
        "bun cargo deno go java node npm php pnpm python python3 ruby rustc tsc yarn",
        program,
    );
    let asks = |names| arguments.len() == 1 && first_is_listed(names, arguments);
    asks("--version --help")
        || (is_toolchain && asks("-v -V -version"))
        || (program == "go" && asks("env version"))
}

fn git_only_reads(arguments: &[Word]) -> bool {
    let (global, command) = Options::leading(arguments, GIT_VALUED_OPTIONS);
    let Some((subcommand, arguments)) = command.split_first() else {
        return true;
    };
    let options = Options::anywhere(arguments, "-e -n -G -S --format --sort");
    let is_cosmetic =
        |setting: &Word| setting.text.starts_with("color.") || setting.text == "core.pager=cat";
    if global.has("--config-env --exec-path")
        || !global.values("-c").all(is_cosmetic)
        || options.has("-O --output --ext-diff --open-files-in-pager")
    {
        return false;
    }
    let lists = options.operands.is_empty()
        || options.has("-l --list --contains --merged --no-merged --points-at");
    match subcommand.as_str() {
        "branch" => {
            let changing = "-c -C -d -D -m -M -u --copy --delete --move --set-upstream-to \
                --unset-upstream --edit-description";
            lists && !options.has(changing)
        }
        "tag" => lists && !options.has("-d --delete"),
        "config" => {
            options.has("-l --list --get --get-all --get-regexp")
                || first_is_listed("get list", arguments)
                || matches!(arguments, [key] if key.text.contains('.'))
        }
        "remote" => options.operands.is_empty() || first_is_listed("get-url show", arguments),
        "reflog" => options.operands.is_empty() || first_is_listed("show", arguments),
        "symbolic-ref" => options.operands.len() == 1 && !options.has("-d --delete"),
        "stash" => first_is_listed("list show", arguments),
        "worktree" => first_is_listed("list", arguments),
        "submodule" => first_is_listed("status", arguments),
        other => is_listed(GIT_READERS, other),
    }
}

fn sed_only_reads(arguments: &[Word]) -> bool {
    let options = Options::anywhere(arguments, "-e --expression");
    let mut scripts: Vec<&Word> = options.values("-e --expression").collect();
    if scripts.is_empty() {
        scripts.extend(options.operands.first());
    }
    !options.has("-f -i -I --file --in-place")
        && scripts
            .iter()
            .all(|script| PRINTING_SED.is_match(&script.text))
}

fn awk_only_reads(arguments: &[Word]) -> bool {
    let (options, operands) = Options::leading(arguments, "-F -v");
    let is_harmless = |script: &Word| {
        let code = AWK_STRING.replace_all(&script.text, "");
        !code.contains(UNKNOWN) && !AWK_WRITE.is_match(&code)
    };
    options.has_only("-F -v") && operands.first().is_some_and(is_harmless)
}

fn first_is_listed(names: &str, arguments: &[Word]) -> bool {
    arguments
        .first()
        .is_some_and(|first| is_listed(names, &first.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(line: &str) -> Option<String> {
        let allowed = ["cargo tree".to_owned(), " ".to_owned()];
        objection(line, Path::new("/app"), Path::new("/home"), &allowed)
    }

    #[test]
    fn looking_around_passes() {
        let lines = [
            "cd src && ls 2>/dev/null",
            "grep -rn 'a > b' . 2>&1 | head -20",
            "rg -n --glob '*.rs' -e -o | sort -u | uniq -c | sort -rn",
            "find . -name '*.ts' -not -path './node_modules/*' -exec wc -l {} +",
            "git ls-files | xargs grep -l TODO",
            "git -C .. --no-pager log --oneline -n 5 -- src; git status --short; git diff HEAD~1",
            "git branch -a; git tag -l 'v*'; git stash list; git remote -v; git config --get a.b",
            "sed -n '10,40p' a.rs; sed -n '/^fn /,/^}/{s|a|b|g;p}' a.rs",
            "awk -F: 'NR>1 && $2 != \"\" { print $1 \"|\" $2 }' a.csv",
            "DIR=src; for f in $DIR/*.rs; do echo \"== $f\"; head -5 \"$f\"; done",
            "[ -f a ] && LC_ALL=C /bin/cat a || echo none",
            "cat <<EOF | wc -l\nrm -rf x\nEOF",
            "node --version; npm ls --depth=0; cargo tree -p a",
            "node -v; python3 -V; go version; tsc --help; pip list; tar tzf a.tgz; unzip -l a.zip",
            "git config user.name; git symbolic-ref --short HEAD; GIT_PAGER=cat git -c color.ui=false log",
            "sed 's/[^/]*$//' a; awk '/system/ || /@param/' a",
            "bash -c 'ls | wc -l'; tree -L 2; date",
        ];
        for line in lines {
            assert_eq!(check(line), None, "{line}");
        }
    }

    #[test]
    fn whatever_may_write_is_refused() {
        let lines = [
            "ls; python3 gen.py",
            "python3 -c 'open(\"f\", \"w\")'",
            "sort -o f f",
            "sort -ro f f",
            "sort --out=f f",
            "uniq a b",
            "find . | xargs uniq",
            "base64 -o out f",
            "make -v",
            "git symbolic-ref HEAD refs/heads/other",
            "echo a > f",
            "echo a >> .pi/context-optimizer/x/status.json",
            "{ ls; } &> f",
            "> f",
            "cat <> f",
            "ls | tee f",
            "ls $(touch f)",
            "cat <(touch f)",
            "ls | xargs rm",
            "find . -delete",
            "find . -exec rm {} \\;",
            "fd -x rm",
            "git mv a b",
            "git stash",
            "git branch new",
            "git branch --list -D old",
            "git tag v1",
            "git config a.b c",
            "git diff --output=f",
            "git -c core.fsmonitor=./gen status",
            "GIT_EXTERNAL_DIFF=./gen git diff",
            "env PATH=. ls",
            "export PATH=.; ls",
            "sed -i s/a/b/ f",
            "sed -ni p f",
            "sed -n 'w f' a",
            "sed 's/a/b/w f' a",
            "sed -e p -e '1e touch f' a",
            "awk '{ print \";\" > \"f\" }' a",
            "awk 'BEGIN { system(\"touch f\") }'",
            "awk -i inplace 1 f",
            "rg --pre ./gen a",
            "./ls",
            "$EDITOR f",
            "bash gen.sh",
            "bash -c \"$(cat gen.sh)\"",
            "eval touch f",
            "timeout 5 make",
            "ls() { touch f; }; ls",
            "npm install",
            "cargo build",
            "pi-bosun plan approve",
            "ls 'unclosed",
        ];
        for line in lines {
            assert!(check(line).is_some(), "{line}");
        }
    }
}
