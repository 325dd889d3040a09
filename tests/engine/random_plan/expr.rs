//! Expressions and durations, and how they are written.

#[derive(Clone, Debug)]
pub enum Expr {
    Number(f32),
    Truth(bool),
    /// A TOML number or boolean. It is only ever a whole value.
    Toml(&'static str, f32),
    /// A duration literal, with its seconds as a fraction.
    Seconds(&'static str, u32, u32),
    Sense(&'static str),
    /// This sense has the value of this name.
    Is(&'static str, &'static str),
    /// One of the named values of the memory that is being set.
    Value {
        of: &'static str,
        name: &'static str,
        is_quoted: bool,
    },
    /// A sense, a memory or a field that is an id.
    Id(&'static str),
    /// The constant 0, where an id goes.
    NoId,
    /// An id as a condition.
    HasId(Box<Expr>),
    /// `==` or `!=` between ids.
    CompareIds(Box<Expr>, &'static str, Box<Expr>),
    /// A quoted constant in an argument.
    Text(&'static str),
    /// A sense with named values, as an argument.
    NameOf(&'static str),
    Define(&'static str),
    Done,
    Random,
    Doing(&'static str),
    Not(Box<Expr>),
    Minus(Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
    Call(&'static str, Vec<Expr>),
    /// `since` or `held`. The text of the whole call, without the padding, is what identifies it.
    Sample {
        function: &'static str,
        argument: Box<Expr>,
        text: String,
        is_padded: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Number,
    Id,
    Text,
}

#[derive(Clone, Copy, Debug)]
pub enum Length {
    Ticks(u64),
    /// A numerator and a denominator.
    Seconds(u64, u64),
}

#[derive(Clone, Debug)]
pub enum Duration {
    /// With the TOML value.
    Fixed(&'static str, Length),
    /// The text, and its ends.
    Range(&'static str, Length, Length),
    Seconds(Expr),
    Define(&'static str),
}

impl Expr {
    pub fn binary(left: Expr, operator: &'static str, right: Expr) -> Expr {
        Expr::Binary(left.into(), operator, right.into())
    }

    pub fn sample(function: &'static str, argument: Expr, is_padded: bool) -> Expr {
        Expr::Sample {
            function,
            text: format!("{function}({})", argument.text(0)),
            argument: argument.into(),
            is_padded,
        }
    }

    pub fn parts(&self) -> Vec<&Expr> {
        match self {
            Expr::Not(inner) | Expr::Minus(inner) | Expr::HasId(inner) => vec![inner],
            Expr::Sample { argument, .. } => vec![argument],
            Expr::Binary(left, _, right) | Expr::CompareIds(left, _, right) => vec![left, right],
            Expr::Call(_, arguments) => arguments.iter().collect(),
            _ => vec![],
        }
    }

    pub fn toml(&self) -> String {
        match self {
            Expr::Toml(text, _) => (*text).to_owned(),
            _ => format!("\"{}\"", self.text(0)),
        }
    }

    /// With as few parentheses as precedence allows, so that precedence is tested too.
    pub fn text(&self, least: u8) -> String {
        let (level, text) = match self {
            Expr::Number(number) => (8, format!("{number:?}")),
            Expr::Truth(truth) => (8, truth.to_string()),
            Expr::Sense(name) if name.contains('-') => (8, format!("`{name}`")),
            Expr::NoId => (8, "0".to_owned()),
            Expr::HasId(id) => (8, id.text(8)),
            Expr::Value { name, is_quoted: true, .. } | Expr::Text(name) => (8, format!("'{name}'")),
            Expr::Toml(text, _)
            | Expr::Seconds(text, ..)
            | Expr::Sense(text)
            | Expr::Id(text)
            | Expr::NameOf(text)
            | Expr::Define(text)
            | Expr::Value { name: text, .. } => (8, (*text).to_owned()),
            Expr::Is(sense, name) => (4, format!("{sense} == '{name}'")),
            Expr::Done => (8, "done".to_owned()),
            Expr::Random => (8, "random".to_owned()),
            Expr::Doing(name) => (8, format!("doing('{name}')")),
            Expr::Not(inner) => (3, format!("{}{}", if least.is_multiple_of(2) { "not " } else { "!" }, inner.text(3))),
            Expr::Minus(inner) => (7, format!("-{}", inner.text(8))),
            Expr::Binary(left, operator, right) | Expr::CompareIds(left, operator, right) => {
                let level = match *operator {
                    "or" | "||" => 1,
                    "and" | "&&" => 2,
                    "+" | "-" => 5,
                    "*" | "/" => 6,
                    _ => 4,
                };
                (level, format!("{} {operator} {}", left.text(level + u8::from(level == 4)), right.text(level + 1)))
            }
            Expr::Call(function, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|argument| argument.text(0)).collect();
                (8, format!("{function}({})", arguments.join(", ")))
            }
            Expr::Sample { function, argument, is_padded: true, .. } => {
                (8, format!("{function}( {} )", argument.text(0)))
            }
            Expr::Sample { text, .. } => (8, text.clone()),
        };
        if level < least { format!("({text})") } else { text }
    }
}

impl Duration {
    pub fn expr(&self) -> Option<&Expr> {
        if let Duration::Seconds(expr) = self { Some(expr) } else { None }
    }

    pub fn toml(&self) -> String {
        match self {
            Duration::Fixed(text, _) => (*text).to_owned(),
            Duration::Range(text, ..) | Duration::Define(text) => format!("\"{text}\""),
            Duration::Seconds(expr) => expr.toml(),
        }
    }
}
