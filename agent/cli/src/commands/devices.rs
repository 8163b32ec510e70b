use anyhow::Result;
use helve_gate::printable;
use helve_host::Host;
use helve_server::{Device, Devices};
use jiff::tz::TimeZone;

use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Subcommand)]
pub(crate) enum Action {
    /// List the browsers that can open the chat
    List {
        /// Print a JSON list
        #[arg(long)]
        json: bool,
    },
    /// Shut one out at once, also if it is connected
    Revoke {
        /// Its id or its name
        device: String,
    },
}

pub(crate) fn run(host: &Host, action: Action) -> Result<Exit> {
    let devices = Devices::in_folder(host.home.devices_folder());
    match action {
        Action::List { json: true } => terminal::print_json(&devices.list())?,
        Action::List { json: false } => {
            let paired = devices.list();
            if paired.is_empty() {
                terminal::note("No browser is paired. `helve serve` prints a link that pairs one.");
            }
            for Device { id, name, paired, .. } in paired {
                let date = paired.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M");
                terminal::print(&printable(&format!("{id}  {date}  {name}")))?;
            }
        }
        Action::Revoke { device } => {
            terminal::print(&printable(&format!("Revoked {}.", devices.revoke(&device)?.name)))?;
        }
    }
    Ok(Exit::Success)
}
