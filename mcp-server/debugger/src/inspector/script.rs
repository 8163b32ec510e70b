//! A script that was built from other text than its own, and the way between the two.

use serde::Deserialize;
use sourcemap::SourceMap;

use super::names::Names;
use super::position::{Mapping, Position};

const STALE: &str = "it has changed since it was built. Build it again";
const UNMAPPED: &str = "it runs transformed, with no source map. Turn source maps on";

/// What `scripts.cjs` sends.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Described {
    pub(super) script_id: String,
    file: String,
    is_transformed: bool,
    code: String,
    map: String,
    sources: Vec<Source>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    path: String,
    is_stale: bool,
    /// `None` if it is stale or gone.
    text: Option<String>,
}

pub(super) struct Script {
    pub(super) file: String,
    /// What runs under the file's name is not the file's text, as under a test runner.
    pub(super) is_transformed: bool,
    sources: Vec<Source>,
    /// In the order of the generated code.
    mappings: Vec<Mapping>,
    pub(super) names: Names,
}

impl Script {
    pub(super) fn new(Described { file, is_transformed, code, map, mut sources, .. }: Described) -> Self {
        let map = SourceMap::from_slice(map.as_bytes()).ok();
        let mapping = |token: sourcemap::Token<'_>| {
            let index = token.get_src_id() as usize;
            let is_known = sources.get(index).is_some_and(|source| source.text.is_some());
            Mapping {
                generated: token.get_dst(),
                original: is_known.then(|| (index, token.get_src())),
                is_lost: token.has_source() && !is_known,
            }
        };
        let mut mappings: Vec<Mapping> = map.iter().flat_map(SourceMap::tokens).map(mapping).collect();
        mappings.sort_by_key(|mapping| mapping.generated);
        let texts: Vec<String> = sources.iter_mut().map(|source| source.text.take().unwrap_or_default()).collect();
        Self { names: Names::new(&code, &texts, &mappings), file, is_transformed, sources, mappings }
    }

    /// Whether a breakpoint in `file` must be placed through this.
    pub(super) fn stands_for(&self, file: &str) -> bool {
        if self.file == file { self.is_transformed } else { self.sources.iter().any(|source| source.path == file) }
    }

    /// Whether the code around a place can be shown as its source.
    pub(super) fn is_mapped_near(&self, at: Position) -> bool {
        let index = self.mappings.partition_point(|mapping| mapping.generated <= at);
        self.mappings.get(index.saturating_sub(1)).is_some_and(|mapping| !mapping.is_lost)
    }

    /// Where the first code on or after a line of `file` runs. The error says why that is not known.
    pub(super) fn generated(&self, file: &str, line: usize) -> Result<Position, &'static str> {
        let index = self.sources.iter().position(|source| source.path == file).ok_or(UNMAPPED)?;
        if self.sources[index].is_stale {
            return Err(if self.file == file { UNMAPPED } else { STALE });
        }
        let in_file = self.mappings.iter().filter_map(|mapping| {
            let (source, original) = mapping.original?;
            (source == index && original.0 as usize + 1 >= line).then_some((original, mapping.generated))
        });
        in_file.min().map(|(_, generated)| generated).ok_or("no code was built from there on")
    }

    /// The file, the line and the column, counted from 1. `None` for code that the compiler has added.
    pub(super) fn original(&self, at: Position) -> Option<(&str, usize, usize)> {
        let before = &self.mappings[..self.mappings.partition_point(|mapping| mapping.generated <= at)];
        let (source, (line, column)) = before.last().filter(|mapping| mapping.generated.0 == at.0)?.original?;
        Some((&self.sources.get(source)?.path, line as usize + 1, column as usize + 1))
    }
}
