//! Collects the problems of a run, and works out their positions only for those that are shown.

use std::{collections::BTreeMap, io, ops::Range, path::Path, rc::Rc};

use poolwright_k8s::{FieldPath, Problem, Severity};

use super::{
    Origin, limits, snippet,
    source::Source,
    yaml::{self, Fault},
};
use crate::{
    Error,
    terminal::{self, count},
};

/// Of errors, and again of warnings.
const MOST_SHOWN: usize = 30;

/// Every problem found so far. One that is found twice is kept once.
#[derive(Default)]
pub struct Diagnostics {
    /// By file, offset and problem.
    found: BTreeMap<(String, usize, Problem), Place>,
}

enum Place {
    Nowhere,
    Text(Rc<Source>, Range<usize>),
    /// The problem's path leads from the root of this document.
    Document(Rc<Source>, Range<usize>),
}

impl Diagnostics {
    /// Notes a problem with the value at `origin`.
    pub fn add(&mut self, origin: &Origin, problem: Problem) {
        let key = (origin.source.name.clone(), origin.document.start, problem.under(&origin.path));
        self.found.insert(key, Place::Document(Rc::clone(&origin.source), origin.document.clone()));
    }

    /// Notes several.
    pub fn extend(&mut self, origin: &Origin, problems: impl IntoIterator<Item = Problem>) {
        problems.into_iter().for_each(|problem| self.add(origin, problem));
    }

    pub(super) fn add_fault(&mut self, source: &Rc<Source>, Fault { span, problem }: Fault) {
        self.found.insert((source.name.clone(), span.start, problem), Place::Text(Rc::clone(source), span));
    }

    /// Notes an error that is on no line of any file.
    pub fn add_general(&mut self, message: String) {
        self.found.insert((String::new(), 0, Problem::error(FieldPath::default(), message)), Place::Nowhere);
    }

    pub(super) fn unreadable(&mut self, path: &Path, cause: &io::Error) {
        self.add_general(format!("cannot read {}: {cause}", path.display()));
    }

    /// Whether anything found is more than a warning.
    pub fn has_errors(&self) -> bool {
        self.found.keys().any(|(.., problem)| is_error(problem))
    }

    /// Shows the problems in the order of their lines, and fails if any is an error.
    pub fn finish(self) -> Result<(), Error> {
        let (errors, warnings): (Vec<_>, Vec<_>) = self.found.iter().partition(|((.., problem), _)| is_error(problem));
        let mut shown: Vec<_> = errors.iter().take(MOST_SHOWN).chain(warnings.iter().take(MOST_SHOWN)).collect();
        shown.sort_by_key(|(key, _)| *key);
        let hidden = self.found.len() - shown.len();
        // A document is parsed again once, however many problems it has.
        for group in shown.chunk_by(|(a, _), (b, _)| (&a.0, a.1) == (&b.0, b.1)) {
            show(group.iter().map(|((.., problem), place)| (problem, *place)));
        }
        if hidden > 0 {
            terminal::note(format_args!("{} not shown", count(hidden, "more problem")));
        }
        if errors.is_empty() { Ok(()) } else { Err(Error::Problems { errors: errors.len(), warnings: warnings.len() }) }
    }
}

/// Offline there is no newer cluster that might know an unknown field.
fn is_error(problem: &Problem) -> bool {
    problem.severity != Severity::Warning
}

fn show<'a>(in_one_document: impl Iterator<Item = (&'a Problem, &'a Place)>) {
    let mut tree = None;
    let mut located: Vec<_> = in_one_document
        .map(|(problem, place)| match place {
            Place::Nowhere => (problem, None),
            Place::Text(source, span) => (problem, Some((&**source, span.clone()))),
            Place::Document(source, range) => {
                // JSON is YAML too.
                let parse = || yaml::parse(&source.text[range.clone()], &mut { limits::ALIASED_VALUES }).ok()?.0;
                let at_key = problem.severity == Severity::UnknownField;
                let root = tree.get_or_insert_with(parse).as_ref();
                let span = root.map_or(0..0, |root| root.locate(&problem.path, at_key));
                (problem, Some((&**source, range.start + span.start..range.start + span.end)))
            }
        })
        .collect();
    located.sort_by_key(|(_, place)| place.as_ref().map(|(_, span)| span.start));
    located.into_iter().for_each(|(problem, place)| terminal::diagnostic(snippet::of(problem, place)));
}
