//! Collects the errors and warnings for a spec, and formats them in the style of rustc.

use std::cell::RefCell;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::{
    errors::{Errors, printable},
    order::sort_by_key,
    sources::{Sources, Span},
    word::Word,
};

/// The limit for each severity. Further problems tend to repeat one cause, and finding suggestions for them is slow.
const MAX_PROBLEMS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Error,
    /// An error that may be only a consequence of another error.
    FollowOn,
    Warning,
}

pub struct Problem {
    severity: Severity,
    span: Span,
    message: String,
    related: Option<(Span, String)>,
    help: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span, message: message.into(), related: None, help: None }
    }

    pub fn span(&self) -> Span {
        self.span
    }

    /// Adds a second source location, with a label.
    pub fn related(self, span: Span, label: impl Into<String>) -> Self {
        Self { related: Some((span, label.into())), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Marks the problem as a possible consequence of another error. It is then hidden if there is an error in the same
    /// instruction row, or anywhere outside the rows.
    pub fn follow_on(self) -> Self {
        Self { severity: Severity::FollowOn, ..self }
    }

    pub fn warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

pub struct Report<'s> {
    sources: &'s Sources,
    problems: RefCell<Vec<Problem>>,
    /// The span of each instruction's row.
    rows: RefCell<Vec<Span>>,
}

impl<'s> Report<'s> {
    pub fn new(sources: &'s Sources) -> Self {
        Self { sources, problems: RefCell::default(), rows: RefCell::default() }
    }

    pub fn sources(&self) -> &'s Sources {
        self.sources
    }

    pub fn note_row(&self, span: Span) {
        self.rows.borrow_mut().push(span);
    }

    /// Whether to record a problem. Each generation and form hits the same mistake, so a span is reported only once.
    fn is_news(&self, span: Span, severity: Severity) -> bool {
        let problems = self.problems.borrow();
        let mut alike = problems.iter().filter(|problem| problem.severity == severity);
        alike.clone().count() < MAX_PROBLEMS && alike.all(|problem| problem.span != span)
    }

    pub fn add(&self, problem: Problem) {
        if self.is_news(problem.span, problem.severity) {
            self.problems.borrow_mut().push(problem);
        }
    }

    /// Returns the number of errors so far, not counting follow-on errors.
    pub fn errors(&self) -> usize {
        self.problems.borrow().iter().filter(|problem| problem.severity == Severity::Error).count()
    }

    /// Whether the limit on errors has been reached, so that further ones would be dropped.
    pub fn is_full(&self) -> bool {
        self.errors() >= MAX_PROBLEMS
    }

    pub fn error(&self, span: Span, message: impl Into<String>) {
        self.add(Problem::new(span, message));
    }

    /// Reports an error that involves a second source location.
    pub fn conflict(&self, span: Span, message: impl Into<String>, other: Span, label: impl Into<String>) {
        self.add(Problem::new(span, message).related(other, label));
    }

    /// Reports that `word` is not one of `known`, and suggests the nearest name.
    pub fn unknown<'k>(&self, what: &str, word: &Word, known: impl IntoIterator<Item = &'k str>) {
        if self.is_news(word.span, Severity::Error) {
            let help = suggestion(word, &mut known.into_iter());
            self.add(Problem { help, ..Problem::new(word.span, format!("unknown {what} `{word}`")) });
        }
    }

    /// Fails if an error has been reported.
    pub fn check(&self) -> Result<(), Errors> {
        let (problems, rows) = (self.problems.borrow(), self.rows.borrow());
        let row_of = |span: Span| rows.iter().position(|row| row.start <= span.start && span.end <= row.end);
        let causes: Vec<_> =
            problems.iter().filter(|it| it.severity == Severity::Error).map(|it| row_of(it.span)).collect();
        let is_shown = |problem: &&Problem| match problem.severity {
            Severity::Error => true,
            Severity::FollowOn => !causes.contains(&None) && !causes.contains(&row_of(problem.span)),
            Severity::Warning => false,
        };
        self.render_all(problems.iter().filter(is_shown).collect()).map_or(Ok(()), Err)
    }

    pub fn warnings(&self) -> Option<Errors> {
        self.render_all(self.problems.borrow().iter().filter(|it| it.severity == Severity::Warning).collect())
    }

    fn render_all(&self, mut problems: Vec<&Problem>) -> Option<Errors> {
        sort_by_key(&mut problems, |problem| problem.span);
        let mut shown: Vec<String> = problems.iter().map(|problem| self.render(problem)).collect();
        if shown.len() >= MAX_PROBLEMS {
            shown.push(format!("note: these are the first {}, and there may be more", shown.len()));
        }
        (!shown.is_empty()).then(|| Errors(shown.join("\n\n")))
    }

    fn render(&self, problem: &Problem) -> String {
        let level = if problem.severity == Severity::Warning { Level::WARNING } else { Level::ERROR };
        let (file, range) = self.sources.locate(problem.span);
        let primary = AnnotationKind::Primary.span(range);
        let mut snippets = vec![Snippet::source(&file.text).path(&file.name).annotation(primary)];
        if let Some((span, label)) = &problem.related {
            let (other, range) = self.sources.locate(*span);
            let same = if other.start == file.start { snippets.pop() } else { None };
            let snippet = same.unwrap_or_else(|| Snippet::source(&other.text).path(&other.name));
            snippets.push(snippet.annotation(AnnotationKind::Context.span(range).label(printable(label))));
        }
        let help = problem.help.as_ref().map(|help| Level::HELP.message(printable(help)));
        let group = level.primary_title(printable(&problem.message)).elements(snippets).elements(help);
        Renderer::plain().render(&[group])
    }
}

fn suggestion(word: &str, known: &mut dyn Iterator<Item = &str>) -> Option<String> {
    const LONGEST_LIST: usize = 16;
    let (known, word): (Vec<_>, _) = (known.collect(), word.to_ascii_lowercase());
    let allowed = (word.len() / 3).clamp(1, 4);
    let near = known.iter().filter(|name| word.len() <= 100 && name.len().abs_diff(word.len()) <= allowed);
    match near.map(|name| (strsim::osa_distance(&word, &name.to_ascii_lowercase()), name)).min() {
        Some((distance, name)) if distance <= allowed => Some(format!("did you mean `{name}`?")),
        _ if let Some(name) = known.iter().find(|name| word.len() > 3 && name.starts_with(&word)) => {
            Some(format!("did you mean `{name}`?"))
        }
        _ if (1..=LONGEST_LIST).contains(&known.len()) => Some(format!("expected one of: {}", known.join(", "))),
        _ => None,
    }
}
