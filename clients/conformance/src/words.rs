//! How the traces' replies write lists, arguments and layers.

use ergo_client::proto::{ExplainResponse, argument};
use ergo_client::{Argument, Arguments};

pub fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

pub fn call(name: &str, arguments: Arguments) -> String {
    call_with(name, arguments.iter().map(|(name, value)| (name, value.clone())))
}

fn call_with<'a>(name: &str, arguments: impl Iterator<Item = (&'a str, Argument)>) -> String {
    let arguments = Vec::from_iter(arguments.map(|(name, value)| match value {
        Argument::Number(number) => format!("{name}={number:.2}"),
        Argument::Id(id) => format!("{name}=#{id}"),
        Argument::Text(text) => format!("{name}='{text}'"),
        _ => panic!("an argument is of an unknown kind"),
    }));
    if arguments.is_empty() { name.to_owned() } else { format!("{name}({})", arguments.join(",")) }
}

pub fn layers(said: &ExplainResponse) -> String {
    let layers = said.decision.iter().chain(&said.layers).map(|decision| {
        let arguments = decision.arguments.iter().map(|it| {
            let value = match it.value.clone().expect("an argument's value") {
                argument::Value::Number(number) => Argument::Number(number),
                argument::Value::Id(id) => Argument::Id(id),
                argument::Value::Text(text) => Argument::Text(text.into()),
            };
            (it.name.as_str(), value)
        });
        format!("{}:{}:{}", decision.layer, decision.status, call_with(&decision.action, arguments))
    });
    let ids = said.ids.iter().map(|(name, id)| format!("{name}=#{id}"));
    let tickets = said.drives.iter().filter(|drive| drive.has_ticket).map(|drive| format!("+{}", drive.name));
    let marks =
        [said.paused.then(|| "paused".to_owned()), (!said.label.is_empty()).then(|| format!("@{}", said.label))];
    joined(marks.into_iter().flatten().chain(layers).chain(ids).chain(tickets))
}
