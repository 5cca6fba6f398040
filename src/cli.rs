//! The `pi-bosun` command.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::broker::paths::Paths;
use crate::broker::run;
use crate::error::Result;
use crate::sys::{files, stdio};

#[derive(Parser)]
#[command(
    name = "pi-bosun",
    version,
    about = "The parts of pi-bosun that run without Pi"
)]
struct Cli {
    /// Pi's agent directory [default: ~/.pi/agent]
    #[arg(long, global = true, env = "PI_CODING_AGENT_DIR", value_name = "DIR")]
    agent_dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Let an MCP client work in Pi sessions that use the chappie model
    Broker {
        /// Serve Streamable HTTP on 127.0.0.1 instead of stdio. The bearer token is
        /// $PI_BOSUN_TOKEN, or else one that is saved as chappie.token in the agent directory
        #[arg(long)]
        http: bool,
        /// The port for --http; 0 takes any free one
        #[arg(long, default_value_t = 24275, requires = "http")]
        port: u16,
    },
}

/// Runs the command with these arguments, and returns its exit code.
pub async fn main(args: Vec<String>) -> i32 {
    match Cli::try_parse_from(["pi-bosun".to_owned()].into_iter().chain(args)) {
        Ok(cli) => cli.run().await.map_or_else(
            |error| {
                stdio::report(&error.message);
                1
            },
            |()| 0,
        ),
        Err(usage) => {
            usage.print().ok();
            usage.exit_code()
        }
    }
}

impl Cli {
    async fn run(self) -> Result<()> {
        let agent_dir = self.agent_dir.unwrap_or_else(|| "~/.pi/agent".into());
        let paths = Paths::new(&files::expand_home(&agent_dir));
        match self.command {
            Command::Broker { http: false, .. } => run::serve_stdio(&paths).await,
            Command::Broker { http: true, port } => {
                run::serve_http(&paths, port, std::env::var("PI_BOSUN_TOKEN").ok()).await
            }
        }
    }
}
