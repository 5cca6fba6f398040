//! The `pi-bosun` command.

mod collection;
mod doctor;
mod mcp;
mod options;
mod plan;

use std::io::Write;
use std::path::PathBuf;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser};
use tokio_util::sync::CancellationToken;

use crate::broker::paths::Paths;
use crate::broker::run;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::project::{Kind, Place};
use crate::sys::{files, stdio, text};

const EXIT_CODES: &str = "Exit codes: 0 done, 1 failed, 2 bad arguments, 3 no such item.";
const INTERRUPTED: i32 = 130;

#[derive(Parser)]
#[command(
    name = "pi-bosun",
    version,
    about = "The parts of pi-bosun that run without Pi"
)]
#[command(after_help = EXIT_CODES, subcommand_required = true, arg_required_else_help = true)]
struct Cli {
    /// Pi's agent directory [default: ~/.pi/agent]
    #[arg(
        long,
        global = true,
        env = "PI_CODING_AGENT_DIR",
        value_name = "DIR",
        display_order = 100
    )]
    agent_dir: Option<PathBuf>,
}

/// Let an MCP client work in Pi sessions that use the chappie model
#[derive(Parser)]
#[command(name = "broker")]
struct Broker {
    /// Serve Streamable HTTP on 127.0.0.1 instead of stdio. The bearer token is
    /// $PI_BOSUN_TOKEN, or else one that is saved as chappie.token in the agent directory
    #[arg(long)]
    http: bool,
    /// The port for --http; 0 takes any free one
    #[arg(long, default_value_t = 24275, requires = "http")]
    port: u16,
}

/// Runs the command with these arguments until it is done or `stop` fires, and returns its exit code.
pub async fn main(args: Vec<String>, stop: CancellationToken) -> i32 {
    let subcommands = [
        options::command(Kind::Backlog),
        options::command(Kind::Docs),
        plan::Options::command(),
        doctor::Options::command(),
        mcp::Options::command(),
        Broker::command(),
    ];
    let command = Cli::command().subcommands(subcommands);
    let matches = match command
        .try_get_matches_from(["pi-bosun".to_owned()].into_iter().chain(args))
    {
        Ok(matches) => matches,
        Err(usage) => {
            // An error quotes the argument, which a wildcard may have made of a file's name.
            match usage.use_stderr() {
                true => write!(std::io::stderr(), "{}", text::printable(&usage.to_string())).ok(),
                false => usage.print().ok(),
            };
            return usage.exit_code();
        }
    };
    let is_server = matches!(matches.subcommand_name(), Some("broker" | "mcp"));
    match stop.run_until_cancelled(run(&matches)).await {
        Some(Ok(code)) => code,
        Some(Err(error)) => {
            stdio::report(&error.message);
            if is_server { 1 } else { exit_code(&error) }
        }
        // A signal is how a server is meant to end.
        None if is_server => 0,
        None => INTERRUPTED,
    }
}

async fn run(matches: &ArgMatches) -> Result<i32> {
    let agent_dir = parsed::<Cli>(matches)
        .agent_dir
        .unwrap_or_else(|| "~/.pi/agent".into());
    let paths = Paths::new(&files::expand_home(&agent_dir));
    match matches.subcommand().expect("clap requires one") {
        ("backlog", matches) => collection::run(Kind::Backlog, place()?, matches).await?,
        ("docs", matches) => collection::run(Kind::Docs, place()?, matches).await?,
        ("plan", matches) => return plan::run(place()?, parsed(matches)).await,
        ("mcp", matches) => mcp::run(place()?, parsed(matches)).await?,
        ("doctor", matches) => {
            return doctor::run(&paths.settings(), place()?, parsed(matches)).await;
        }
        (_, matches) => match parsed(matches) {
            Broker { http: false, .. } => run::serve_stdio(&paths).await?,
            Broker { http: true, port } => {
                run::serve_http(&paths, port, std::env::var("PI_BOSUN_TOKEN").ok()).await?;
            }
        },
    }
    Ok(0)
}

fn parsed<T: Args + FromArgMatches>(matches: &ArgMatches) -> T {
    T::from_arg_matches(matches).expect("clap has checked the arguments")
}

fn place() -> Result<Place> {
    let cwd = std::env::current_dir().while_trying_to("find", "the working directory".as_ref())?;
    Ok(Place::of(cwd))
}

fn exit_code(error: &Error) -> i32 {
    match error.kind {
        ErrorKind::InvalidInput | ErrorKind::Limit => 2,
        ErrorKind::NotFound => 3,
        _ => 1,
    }
}

/// Prints JSON, with the controls that JSON allows as they are (DEL and C1) escaped too.
fn print_json(value: &serde_json::Value) -> Result<()> {
    let mut json = String::new();
    for character in format!("{value:#}").chars() {
        match character {
            '\x7f'..='\u{9f}' => json += &format!("\\u{:04x}", u32::from(character)),
            _ => json.push(character),
        }
    }
    print(&json)
}

/// Prints a line, less any escapes. A reader that has seen enough, as `head` has, is no failure.
fn print(line: &str) -> Result<()> {
    match writeln!(std::io::stdout(), "{}", text::printable(line)) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.while_trying_to("write to", "stdout".as_ref()),
    }
}
