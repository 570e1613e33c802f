//! The source language: `+`, `-`, `*`, `min`, `max` and `abs`, over numbers and the names of arrays.

use std::str::FromStr;

const MAX_NESTING: usize = 500;

pub struct Expression {
    /// The names of the arrays, in order of first appearance.
    pub arrays: Vec<String>,
    /// The operands and operators, in postfix order.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Number(f32),
    /// The current element of the array with this index in `arrays`.
    Element(usize),
    Negate,
    Abs,
    Binary(Operator),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Min,
    Max,
}

impl Operator {
    pub fn apply(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let parsed = Expression { arrays: Vec::new(), steps: Vec::new() };
        let mut parser = Parser { source, rest: source.trim_start(), nesting: 0, parsed };
        parser.sum()?;
        if parser.rest.is_empty() { Ok(parser.parsed) } else { Err(parser.expected("`+`, `-`, `*` or the end")) }
    }
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    nesting: usize,
    parsed: Expression,
}

impl Parser<'_> {
    fn sum(&mut self) -> Result<(), String> {
        self.product()?;
        loop {
            let signs = [('+', Operator::Add), ('-', Operator::Subtract)];
            let Some((_, operator)) = signs.into_iter().find(|&(sign, _)| self.eat(sign)) else { return Ok(()) };
            self.product()?;
            self.parsed.steps.push(Step::Binary(operator));
        }
    }

    fn product(&mut self) -> Result<(), String> {
        self.factor()?;
        while self.eat('*') {
            self.factor()?;
            self.parsed.steps.push(Step::Binary(Operator::Multiply));
        }
        Ok(())
    }

    fn factor(&mut self) -> Result<(), String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.expected(&format!("at most {MAX_NESTING} levels of nesting")));
        }
        if self.rest.starts_with('(') {
            self.arguments(1)?;
        } else if self.eat('-') {
            self.factor()?;
            self.parsed.steps.push(Step::Negate);
        } else {
            let step = self.word()?;
            self.parsed.steps.push(step);
        }
        self.nesting -= 1;
        Ok(())
    }

    fn word(&mut self) -> Result<Step, String> {
        let end = self.rest.find(|it: char| !it.is_alphanumeric() && !"_.".contains(it));
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        let number = match word.starts_with(char::is_alphabetic) {
            true => None,
            false => Some(word.parse().map_err(|_| self.expected("a number, a name or `(`"))?),
        };
        self.rest = rest.trim_start();
        match (word, number) {
            (_, Some(number)) => Ok(Step::Number(number)),
            ("abs", _) => self.arguments(1).map(|()| Step::Abs),
            ("min", _) => self.arguments(2).map(|()| Step::Binary(Operator::Min)),
            ("max", _) => self.arguments(2).map(|()| Step::Binary(Operator::Max)),
            (name, _) => Ok(Step::Element(self.array(name))),
        }
    }

    fn arguments(&mut self, count: usize) -> Result<(), String> {
        for index in 0..count {
            self.expect(if index == 0 { '(' } else { ',' })?;
            self.sum()?;
        }
        self.expect(')')
    }

    fn array(&mut self, name: &str) -> usize {
        let arrays = &mut self.parsed.arrays;
        arrays.iter().position(|known| known == name).unwrap_or_else(|| {
            arrays.push(name.into());
            arrays.len() - 1
        })
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<(), String> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        let column = self.source.chars().count() - self.rest.chars().count() + 1;
        format!("expected {what} at column {column} of the expression")
    }
}
