//! What the simplest programs print, so that `echo … | sh` and `$(which …)` can be followed.

use std::path::Path;

use super::{Options, UNKNOWN, Word, wrappers};

/// What `program` would print when it reads `input`.
pub fn printed_by(program: &str, arguments: &[Word], input: &Word, folder: &Path) -> Word {
    let texts: Vec<_> = arguments.iter().map(Word::as_str).collect();
    match (program, texts.as_slice()) {
        ("cd" | "true" | "false" | ":" | "test" | "[" | "set" | "export", _) => Word::default(),
        ("pwd", _) => Word::new(format!("{}\n", folder.display())),
        ("cat", [] | ["-"]) | ("tee", _) => input.clone(),
        ("which", [name]) | ("command", ["-v", name]) => Word::new(format!("{UNKNOWN}/{name}\n")),
        ("find", _) => wrappers::found_path(arguments),
        ("echo", _) => {
            let (options, words) = Options::leading(arguments, "");
            let mut line = Word::joined(words);
            if options.has("-e") {
                line.text = line.text.replace("\\n", "\n");
            }
            line.text.push('\n');
            line
        }
        ("printf", ["%s" | "%s\\n", text]) => arguments[1].with_text(format!("{text}\n")),
        ("printf", [format]) => arguments[0].with_text(format.replace("\\n", "\n")),
        _ => Word::unknown(),
    }
}
