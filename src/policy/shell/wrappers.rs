//! Programs that run other programs, and where in their arguments they name them.

use super::{Options, UNKNOWN, Word, is_listed};

/// Git's own options that take a value. They come before the subcommand.
pub const GIT_VALUED_OPTIONS: &str = "-C -c --git-dir --work-tree --namespace --config-env";

const SHELLS: &str = "sh bash zsh dash ash ksh";
const INTERPRETERS: &str = "python node perl ruby php fish pwsh powershell";

/// A longer text is not copied into each place that `find` or `xargs` has for it.
const MAX_SUBSTITUTED_BYTES: usize = 512;

/// Programs whose operands are a command: the words that start one, its options that take a
/// value, and how many operands come before the command.
#[rustfmt::skip]
const PREFIXES: &[(&str, &str, usize)] = &[
    ("builtin",     "", 0),
    ("bundle exec", "", 0),
    ("bunx",        "-p --package", 0),
    ("busybox",     "", 0),
    ("caffeinate",  "-t -w", 0),
    ("chroot",      "", 1),
    ("chrt",        "", 1),
    ("command",     "", 0),
    ("cross-env",   "", 0),
    ("doas",        "-u -C", 0),
    ("env",         "-u -C -S --unset --chdir --split-string", 0),
    ("exec",        "-a", 0),
    ("flock",       "-w -E --timeout", 1),
    ("gtimeout",    "-s -k --signal --kill-after", 1),
    ("ionice",      "-c -n --class --classdata", 0),
    ("nice",        "-n --adjustment", 0),
    ("nohup",       "", 0),
    ("npm exec",    "-p -w --package --workspace", 0),
    ("npx",         "-p --package", 0),
    ("parallel",    "-j -n -I --jobs", 0),
    ("pnpm dlx",    "--package", 0),
    ("pnpm exec",   "", 0),
    ("poetry run",  "", 0),
    ("setsid",      "", 0),
    ("stdbuf",      "-i -o -e", 0),
    ("strace",      "-e -o -p -s -u", 0),
    ("sudo",        "-u -g -h -p -r -t -C -D -R -T -U --user --group --host --prompt --chdir", 0),
    ("taskset",     "", 1),
    ("time",        "-f -o --format --output", 0),
    ("timeout",     "-s -k --signal --kill-after", 1),
    ("unbuffer",    "", 0),
    ("uv run",      "-p --python --with --project --package --extra --group", 0),
    ("watch",       "-n --interval", 0),
    ("wsl",         "-d -u --distribution --user --cd", 0),
    ("xvfb-run",    "-n -s -e -f", 0),
];

/// Something that a program runs in its turn.
pub enum Inner {
    /// A program and its arguments, in another folder if one is given.
    Command {
        words: Vec<Word>,
        folder: Option<Word>,
    },
    /// Shell code for a new shell, with its `$1` and those after it.
    Script { code: Word, parameters: Vec<Word> },
    /// Shell code for the current shell.
    Eval(Word),
    /// Code that cannot be followed: a script's file name, or text in another language.
    Unseen(Word),
}

impl Inner {
    fn command(words: Vec<Word>) -> Self {
        Self::Command {
            words,
            folder: None,
        }
    }

    fn script(code: &Word) -> Self {
        Self::Script {
            code: code.clone(),
            parameters: Vec::new(),
        }
    }
}

/// What `program` would run when it reads `input`.
pub fn run_by(program: &str, arguments: &[Word], input: &Word) -> Vec<Inner> {
    let inner = match program {
        "find" => return find(arguments),
        "git" => return git(arguments),
        "fd" | "fdfind" => fd(arguments),
        "xargs" => Some(xargs(arguments, input)),
        "eval" => Some(Inner::Eval(Word::joined(arguments))),
        "source" | "." => arguments.first().map(|file| match file.as_str() {
            "/dev/stdin" => Inner::Eval(input.clone()),
            _ => Inner::Unseen(file.clone()),
        }),
        "trap" => Options::leading(arguments, "").1.first().map(Inner::script),
        "su" | "runuser" | "script" => Options::anywhere(arguments, "-c --command")
            .value("-c --command")
            .map(Inner::script),
        _ if is_listed(SHELLS, program) => shell(arguments, input),
        _ if is_listed(INTERPRETERS, without_version(program)) => interpreter(arguments, input),
        _ => prefix(program, arguments),
    };
    inner.into_iter().collect()
}

/// A path that `find` would print: somewhere under the first folder that it searches.
pub fn found_path(arguments: &[Word]) -> Word {
    let start = arguments
        .iter()
        .find(|argument| !is_listed("-H -L -P", &argument.text))
        .filter(|start| !start.text.starts_with(['-', '(', '!']))
        .filter(|start| start.text.len() <= MAX_SUBSTITUTED_BYTES);
    start.map_or_else(Word::unknown, |start| {
        start.with_text(format!("{}/{UNKNOWN}", start.text))
    })
}

fn prefix(program: &str, arguments: &[Word]) -> Option<Inner> {
    let (arguments, valued, skipped) = PREFIXES.iter().find_map(|&(start, valued, skipped)| {
        let rest = match start.strip_prefix(program)? {
            "" => arguments,
            subcommand => {
                let (first, rest) = arguments.split_first()?;
                (subcommand.strip_prefix(' ')? == first.text).then_some(rest)?
            }
        };
        Some((rest, valued, skipped))
    })?;
    let (options, operands) = Options::leading(arguments, valued);
    let mut words = operands.get(skipped..)?;
    while let [setting, rest @ ..] = words
        && (setting.text.contains('=') || setting.text == "-")
    {
        words = rest;
    }

    let split_string = options.value("-S --split-string");
    match (program, words, split_string) {
        ("command", ..) if options.has("-v -V") => None,
        (_, [], None) => None,
        ("flock", [option, code], _) if option.text == "-c" => Some(Inner::script(code)),
        ("watch", ..) => Some(Inner::script(&Word::joined(words))),
        ("env", _, Some(start)) => Some(Inner::script(&Word::joined(&[
            start.clone(),
            Word::joined(words),
        ]))),
        _ => Some(Inner::Command {
            words: words.to_vec(),
            folder: match program {
                "env" => options.value("-C --chdir").cloned(),
                "sudo" => options.value("-D --chdir").cloned(),
                _ => None,
            },
        }),
    }
}

fn shell(arguments: &[Word], input: &Word) -> Option<Inner> {
    let (options, operands) = Options::leading(arguments, "-o -O --rcfile --init-file");
    match operands {
        _ if options.has("-n --version --help") => None,
        [code, name_and_parameters @ ..] if options.has("-c") => Some(Inner::Script {
            code: code.clone(),
            parameters: name_and_parameters.iter().skip(1).cloned().collect(),
        }),
        [file, ..] if !options.has("-s") && !is_listed("- /dev/stdin", &file.text) => {
            Some(Inner::Unseen(file.clone()))
        }
        _ => Some(Inner::script(input)),
    }
}

fn without_version(program: &str) -> &str {
    program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}

fn interpreter(arguments: &[Word], input: &Word) -> Option<Inner> {
    match arguments.first() {
        Some(file) if file.text.starts_with("/dev/fd/") => Some(Inner::Unseen(file.clone())),
        Some(first) if first.text != "-" => None,
        _ => Some(Inner::Unseen(input.with_text(UNKNOWN))),
    }
}

fn xargs(arguments: &[Word], input: &Word) -> Inner {
    let valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs";
    let (options, command) = Options::leading(arguments, valued);
    if command.is_empty() {
        return Inner::command(vec![Word::new("echo"), Word::unknown()]);
    }
    let items = match input.as_str() {
        text if text.len() <= MAX_SUBSTITUTED_BYTES => input.with_text(text.trim()),
        _ => input.with_text(UNKNOWN),
    };
    let placeholder = options
        .value("-I -J --replace")
        .map(Word::as_str)
        .or(options.has("-i --replace").then_some("{}"));
    Inner::command(match placeholder {
        Some(placeholder) => substituted(command, placeholder, &items),
        None => {
            let items = items
                .text
                .split_whitespace()
                .map(|item| items.with_text(item));
            command.iter().cloned().chain(items).collect()
        }
    })
}

fn find(arguments: &[Word]) -> Vec<Inner> {
    let path = found_path(arguments);
    let command_in = |action: &[Word]| {
        let start = action
            .iter()
            .position(|word| is_listed("-exec -execdir -ok -okdir", &word.text))?;
        Some(Inner::command(substituted(
            &action[start + 1..],
            "{}",
            &path,
        )))
    };
    arguments
        .split(|word| is_listed("; +", &word.text))
        .filter_map(command_in)
        .collect()
}

fn fd(arguments: &[Word]) -> Option<Inner> {
    let start = arguments
        .iter()
        .position(|word| is_listed("-x -X --exec --exec-batch", &word.text))?;
    let mut words = substituted(&arguments[start + 1..], "{}", &Word::unknown());
    words.push(Word::unknown());
    Some(Inner::command(words))
}

fn git(arguments: &[Word]) -> Vec<Inner> {
    let (_, words) = Options::leading(arguments, GIT_VALUED_OPTIONS);
    let texts: Vec<_> = words.iter().map(Word::as_str).collect();
    match texts.as_slice() {
        ["bisect", "run", ..] => vec![Inner::command(words[2..].to_vec())],
        ["submodule", "foreach", ..] => {
            let (_, command) = Options::leading(&words[2..], "");
            vec![Inner::script(&Word::joined(command))]
        }
        ["rebase", ..] => Options::anywhere(words, "-x --exec")
            .values("-x --exec")
            .map(Inner::script)
            .collect(),
        _ => Vec::new(),
    }
}

fn substituted(command: &[Word], placeholder: &str, item: &Word) -> Vec<Word> {
    let substitute = |word: &Word| match word.as_str() {
        text if text == placeholder => item.clone(),
        text => word.with_text(text.replace(placeholder, UNKNOWN)),
    };
    command.iter().map(substitute).collect()
}
