//! Collects what is wrong with a spec, and shows it as rustc would.

use std::{cell::RefCell, collections::BTreeSet, fmt};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::load::{Sources, Span, Word};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Problem {
    span: Span,
    message: String,
    related: Option<(Span, String)>,
}

/// Each generation meets the same mistake again, so problems are a set.
pub struct Report<'s> {
    sources: &'s Sources,
    problems: RefCell<BTreeSet<Problem>>,
}

impl<'s> Report<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Self { sources, problems: RefCell::default() }
    }

    pub fn sources(&self) -> &'s Sources {
        self.sources
    }

    pub fn error(&self, span: Span, message: impl Into<String>) {
        self.problems.borrow_mut().insert(Problem { span, message: message.into(), related: None });
    }

    /// An error that involves a second place.
    pub fn conflict(&self, span: Span, message: impl Into<String>, other: Span, label: impl Into<String>) {
        let related = Some((other, label.into()));
        self.problems.borrow_mut().insert(Problem { span, message: message.into(), related });
    }

    /// `word` should have been one of `known`.
    pub fn unknown<'k>(&self, what: &str, word: &Word, known: impl IntoIterator<Item = &'k str>) {
        let _ = known;
        self.error(word.span, format!("unknown {what} `{word}`"));
    }

    /// Fails if anything has been reported.
    pub fn check(&self) -> Result<(), Errors> {
        let problems = self.problems.borrow();
        if problems.is_empty() {
            return Ok(());
        }
        let shown: Vec<String> = problems.iter().map(|problem| self.render(problem)).collect();
        Err(Errors(shown.join("\n\n")))
    }

    fn render(&self, problem: &Problem) -> String {
        let snippet = |span, kind: AnnotationKind, label| {
            let (file, range) = self.sources.locate(span);
            Snippet::source(&file.text).path(&file.name).annotation(kind.span(range).label(label))
        };
        let related = problem.related.iter().map(|(span, label)| snippet(*span, AnnotationKind::Context, Some(label)));
        let title = Level::ERROR.primary_title(&problem.message);
        Renderer::plain()
            .render(&[title.element(snippet(problem.span, AnnotationKind::Primary, None)).elements(related)])
    }
}

/// Everything that is wrong with a spec, ready to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Errors(pub(crate) String);

impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Errors {}
