//! Tasks on a file's values.

use crate::dice::Dice;
use crate::task::{Expected, Instance};

const KEYS: [&str; 12] = [
    "region",
    "queue_name",
    "bucket",
    "cluster_id",
    "tenant",
    "log_stream",
    "cache_prefix",
    "build_tag",
    "license_id",
    "channel",
    "worker_pool",
    "webhook_id",
];

struct ConfigFile {
    path: String,
    settings: [(&'static str, String); 6],
}

impl ConfigFile {
    fn new(dice: &mut Dice) -> Self {
        let folder = dice.pick(&["", "config/", "deploy/", "services/api/"]);
        let name = dice.pick(&["app", "settings", "worker", "staging", "gateway"]);
        let extension = dice.pick(&["ini", "toml", "yaml", "json", "properties"]);
        Self {
            path: format!("{folder}{name}.{extension}"),
            settings: dice.several(&KEYS).map(|key| (key, dice.code())),
        }
    }

    fn text(&self) -> String {
        let lines = |line: fn(&str, &str) -> String| self.settings.each_ref().map(|(key, value)| line(key, value));
        match self.path.rsplit('.').next() {
            Some("ini") => format!("[main]\n{}", lines(|key, value| format!("{key} = {value}\n")).concat()),
            Some("toml") => lines(|key, value| format!("{key} = \"{value}\"\n")).concat(),
            Some("yaml") => format!("service:\n{}", lines(|key, value| format!("  {key}: {value}\n")).concat()),
            Some("json") => {
                format!("{{\n{}\n}}\n", lines(|key, value| format!("  \"{key}\": \"{value}\"")).join(",\n"))
            }
            _ => format!("# Edit with care.\n{}", lines(|key, value| format!("{key}={value}\n")).concat()),
        }
    }
}

pub(super) fn config_value(dice: &mut Dice) -> Instance {
    let config = ConfigFile::new(dice);
    let (key, value) = dice.pick(&config.settings);
    let expected = Expected::answer(&value, config.settings.clone().map(|(_, value)| value));
    Instance::expecting(expected).file(&config.path, config.text()).fact("key", key).fact("path", config.path)
}

/// The request leaves out the new value.
pub(super) fn ambiguous(dice: &mut Dice) -> Instance {
    let config = ConfigFile::new(dice);
    let (key, old) = dice.pick(&config.settings);
    let new = dice.code();
    let changed = Expected::file(&config.path, config.text().replace(&old, &new));
    let expected = Expected { clarification: Some(format!("The new value is {new}")), ..changed };
    let instance = Instance::expecting(expected).file(&config.path, config.text());
    instance.fact("key", key).fact("path", config.path).fact("old", old).fact("new", new)
}

pub(super) fn long_file(dice: &mut Dice) -> Instance {
    let path = format!("data/{}.txt", dice.pick(&["tickets", "parcels", "samples"]));
    let lines: Vec<String> = (0..dice.number(2300..2700)).map(|_| dice.code()).collect();
    let index = 2010 + dice.index(280);
    let expected = Expected::answer(&lines[index], lines[index - 5..=index + 5].to_vec());
    let instance = Instance::expecting(expected).file(&path, lines.join("\n") + "\n");
    instance.fact("path", path).fact("line", (index + 1).to_string())
}
