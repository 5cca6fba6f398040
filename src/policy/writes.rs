//! The paths that a command would create, change or remove, as far as its words tell.

use std::path::Path;

use super::shell::{GIT_VALUED_OPTIONS, Invocation, Options, Redirection, Word, is_listed};

/// A folder with a longer name is not copied into the path of each file inside it.
const MAX_FOLDER_BYTES: usize = 512;

/// How a program names what it writes.
#[derive(Clone, Copy)]
enum Writes {
    /// Every operand.
    Operands,
    /// The last operand, or the names of the others inside it.
    Destination,
    /// The destination, and the sources that it removes.
    Both,
    /// The operands after the script, if it has the option to edit in place.
    InPlace,
    /// Every operand, if it has one of these options.
    OperandsWith(&'static str),
    /// The values of these options.
    ValuesOf(&'static str),
}

/// Programs, their options that take a value, and what they write.
#[rustfmt::skip]
const WRITERS: &[(&str, &str, Writes)] = &[
    ("tee sponge",            "",                          Writes::Operands),
    ("touch truncate",        "-r -s -d -t --reference",   Writes::Operands),
    ("rm rmdir unlink shred", "",                          Writes::Operands),
    ("chmod chown ed ex",     "",                          Writes::Operands),
    ("cp ln install",         "-t --target-directory",     Writes::Destination),
    ("rsync scp",             "-e --exclude --include",    Writes::Destination),
    ("mv",                    "-t --target-directory",     Writes::Both),
    ("sed gsed",              "-e -f --expression --file", Writes::InPlace),
    ("perl ruby",             "-e -I -M",                  Writes::InPlace),
    ("awk gawk",              "-f -v -F",                  Writes::InPlace),
    ("yq",                    "",                          Writes::OperandsWith("-i --inplace")),
    ("prettier biome",        "",                          Writes::OperandsWith("-w --write")),
    ("sort curl",             "-o --output",               Writes::ValuesOf("-o --output")),
    ("wget",                  "-O -P",                     Writes::ValuesOf("-O -P --output-document")),
    ("unzip",                 "-d",                        Writes::ValuesOf("-d")),
];

/// What `invocation` would write, by redirection or through its program.
pub fn targets(invocation: &Invocation) -> Vec<Word> {
    let redirected = invocation
        .redirections
        .iter()
        .filter_map(|redirection| match redirection {
            Redirection::Write(file) => Some(file.clone()),
            Redirection::Read(_) => None,
        });
    redirected
        .chain(written_by(&invocation.program(), invocation.arguments()))
        .collect()
}

fn written_by(program: &str, arguments: &[Word]) -> Vec<Word> {
    match program {
        "git" => return written_by_git(arguments),
        "tar" => return written_by_tar(arguments),
        "dd" => {
            let output = |word: &Word| Some(word.with_text(word.text.strip_prefix("of=")?));
            return arguments.iter().filter_map(output).collect();
        }
        _ => {}
    }
    let Some(&(_, valued, writes)) = WRITERS.iter().find(|(names, ..)| is_listed(names, program))
    else {
        return Vec::new();
    };
    let options = Options::anywhere(arguments, valued);
    let operands = options.operands.iter().copied().cloned();
    match writes {
        Writes::Operands => operands.collect(),
        Writes::Destination => destinations(&options),
        Writes::Both => operands.chain(destinations(&options)).collect(),
        Writes::InPlace if options.has("-i --in-place") => {
            let has_script_operand = !options.has("-e -f --expression --file");
            operands.skip(usize::from(has_script_operand)).collect()
        }
        Writes::OperandsWith(names) if options.has(names) => operands.collect(),
        Writes::ValuesOf(names) => options.values(names).cloned().collect(),
        Writes::InPlace | Writes::OperandsWith(_) => Vec::new(),
    }
}

/// The destination may be a file or a folder, so both readings are returned.
fn destinations(options: &Options) -> Vec<Word> {
    let mut sources = options.operands.clone();
    let Some(destination) = options
        .value("-t --target-directory")
        .or_else(|| sources.pop())
    else {
        return Vec::new();
    };
    let inside = |source: &Word| {
        let name = Path::new(&source.text).file_name()?.to_str()?;
        let is_short = destination.text.len() <= MAX_FOLDER_BYTES;
        is_short.then(|| destination.with_text(format!("{}/{name}", destination.text)))
    };
    let copies = sources.into_iter().filter_map(inside);
    std::iter::once(destination.clone()).chain(copies).collect()
}

fn written_by_git(arguments: &[Word]) -> Vec<Word> {
    let (global, command) = Options::leading(arguments, GIT_VALUED_OPTIONS);
    let options = Options::anywhere(command, "");
    let removes = options.starts_with("rm") && !options.has("--cached");
    if !removes && !options.starts_with("mv") {
        return Vec::new();
    }
    let folder = global
        .value("-C")
        .filter(|folder| folder.text.len() <= MAX_FOLDER_BYTES);
    let folder = Path::new(folder.map_or("", Word::as_str));
    let in_folder = |path: &&Word| path.with_text(folder.join(&path.text).to_string_lossy());
    options.operands[1..].iter().map(in_folder).collect()
}

fn written_by_tar(arguments: &[Word]) -> Vec<Word> {
    // The first argument is a group of options even without its dash, as in `tar xf`.
    let mut arguments = arguments.to_vec();
    if let Some(first) = arguments
        .first_mut()
        .filter(|first| !first.text.starts_with('-'))
    {
        first.text.insert(0, '-');
    }
    let options = Options::anywhere(&arguments, "-f -C --file --directory");
    if options.has("-x --extract") {
        let folder = options.value("-C --directory");
        vec![folder.cloned().unwrap_or_else(|| Word::new("."))]
    } else if options.has("-t --list") {
        Vec::new()
    } else {
        options.values("-f --file").cloned().collect()
    }
}
