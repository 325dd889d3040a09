//! Charts that correspond to Figures 3, 6, 7 and 8 of Gaudl and Bryson's 2014 paper.
//!
//! Invariants:
//! - The same results always draw the same SVG.

mod svg;

use super::experiment::{Estimate, Results, Row};
use crate::engine::{Catalog, Frame, Signal, SignalKind, World};
use crate::plan::Plan;
use svg::{Panel, Svg, colour};

const HEIGHT: f64 = 380.0;

/// Three equal ramps, each of which reaches its goal after ten ticks, and then urgency for the third.
pub(crate) fn figure_3() -> anyhow::Result<String> {
    const LAST: usize = 52;
    let mut catalog = Catalog::new();
    catalog.add(Plan::parse("name = 'three'\ndrive = [{ name = 'a' }, { name = 'b' }, { name = 'c' }]", "three.toml")?);
    let (mut world, mut states, mut order) = (World::new(0, 0), Vec::new(), Vec::<String>::new());
    for t in 0..=LAST {
        let mut frame = Frame::new();
        match t {
            0 => frame.spawn("three", &[1]),
            10 | 20 | 30 | 40 => frame.signal(Signal::new(1, SignalKind::GoalReached)),
            41 => frame.signal(Signal::new(1, SignalKind::Urgent).drive(order.last().map_or("", String::as_str))),
            _ => &mut frame,
        };
        world.tick(&frame, &catalog)?;
        states.extend(world.explain(1));
        let newcomer = states.last().map(|state| state.behaviour.drive.clone()).filter(|drive| !order.contains(drive));
        order.extend(newcomer);
    }

    let mut svg = Svg::new("Figure 3: three ramps take turns, and the third is urgent from t = 41", HEIGHT);
    svg.legend(["behaviour 1", "behaviour 2", "behaviour 3"].into_iter().zip([colour(4), colour(1), colour(5)]));
    let highest =
        states.iter().flat_map(|state| &state.drives).fold(0.0, |highest: f64, drive| highest.max(drive.activation));
    let panel = Panel::new(&mut svg, (0, 1), ["activation (thick while selected)", "t, at each switch"], highest);
    for (name, colour) in order.iter().zip([colour(4), colour(1), colour(5)]) {
        let activations = states.iter().flat_map(|state| state.drives.iter().find(|drive| drive.name == *name));
        let points: Vec<_> =
            activations.enumerate().map(|(t, drive)| panel.at(t as f64 / LAST as f64, drive.activation)).collect();
        svg.line(&points, colour, 1.2);
        for (pair, _) in points
            .windows(2)
            .zip(states.windows(2))
            .filter(|(_, pair)| pair.iter().all(|state| state.behaviour.drive == *name))
        {
            svg.line(pair, colour, 4.0);
        }
    }
    for (t, _) in states.iter().enumerate().filter(|(_, state)| state.started) {
        panel.caption(&mut svg, t as f64 / LAST as f64, 1, &t.to_string());
    }
    Ok(svg.finish())
}

fn by_arbiter<'a>(rows: &'a [&'a Row]) -> Vec<&'a [&'a Row]> {
    rows.chunk_by(|one, next| one.arbiter == next.arbiter).collect()
}

/// Where the time goes, for the first four numbers of interrupts. `rows` are one preset's, by arbiter and then by interrupts.
pub(crate) fn figure_6(preset: &str, rows: &[&Row], ticks: u64) -> String {
    let mut svg = Svg::new(&format!("Figure 6: where the time goes ({preset})"), HEIGHT);
    let colours = [colour(4), colour(3), colour(5), colour(1), colour(6), "#444444"];
    svg.legend(
        ["eat or drink", "travel to food or water", "groom", "explore", "other, mostly walking to a partner", "dead"]
            .into_iter()
            .zip(colours),
    );
    let panel = Panel::new(&mut svg, (0, 1), ["ticks for each agent, by number of interrupts", ""], ticks as f64);
    let arbiters = by_arbiter(rows);
    for (group, rows) in arbiters.iter().enumerate() {
        let x = |bar: f64| (group as f64 + 0.1 + bar * 0.8 / rows.len().min(4) as f64) / arbiters.len() as f64;
        panel.caption(&mut svg, (group as f64 + 0.5) / arbiters.len() as f64, 2, &rows[0].arbiter);
        for (bar, Row { interrupts, results, .. }) in (0..4).map(f64::from).zip(rows.iter().copied()) {
            let tops =
                [results.consume, results.travel, results.groom, results.explore].into_iter().scan(0.0, |sum, part| {
                    *sum += part.value;
                    Some(*sum)
                });
            let mut below = 0.0;
            for (top, colour) in tops.chain([results.ticks_alive.value, ticks as f64]).zip(colours) {
                let ([left, upper], [right, lower]) = (panel.at(x(bar + 0.06), top), panel.at(x(bar + 0.94), below));
                svg.rectangle([left, upper], [right - left, (lower - upper).max(0.0)], colour);
                below = top;
            }
            panel.caption(&mut svg, x(bar + 0.5), 1, &interrupts.to_string());
        }
    }
    svg.finish()
}

type Measure = (&'static str, fn(&Results) -> Estimate, f64);

pub(crate) fn figure_7(preset: &str, rows: &[&Row]) -> String {
    let measures: [Measure; 2] = [
        ("ticks eating or drinking (higher priority)", |it| it.consume, 1.0),
        ("ticks grooming (lower priority)", |it| it.groom, 1.0),
    ];
    against_interrupts(&format!("Figure 7: higher and lower priorities under interrupts ({preset})"), rows, measures)
}

pub(crate) fn figure_8(preset: &str, rows: &[&Row]) -> String {
    let measures: [Measure; 2] = [
        ("death rate, %", |it| it.death_rate, 100.0),
        ("primary actions: eating, drinking and grooming", |it| it.primary, 1.0),
    ];
    against_interrupts(&format!("Figure 8: deaths and primary actions under interrupts ({preset})"), rows, measures)
}

/// A line for each arbiter, in its 95% band. As in the paper, the numbers of interrupts are evenly spaced.
fn against_interrupts(title: &str, rows: &[&Row], measures: [Measure; 2]) -> String {
    let mut svg = Svg::new(title, HEIGHT);
    let arbiters = by_arbiter(rows);
    svg.legend(arbiters.iter().enumerate().map(|(number, rows)| (rows[0].arbiter.as_str(), colour(number))));
    for (number, (y_title, measure, scale)) in measures.into_iter().enumerate() {
        let highest = rows.iter().fold(0.0, |highest: f64, row| highest.max(measure(&row.results).high * scale));
        let panel = Panel::new(&mut svg, (number, 2), [y_title, "interrupts"], highest);
        for (series, rows) in arbiters.iter().enumerate() {
            let x = |index: usize| (index as f64 + 0.5) / rows.len() as f64;
            let points = |part: fn(Estimate) -> f64| -> Vec<_> {
                rows.iter()
                    .enumerate()
                    .map(|(index, row)| panel.at(x(index), part(measure(&row.results)) * scale))
                    .collect()
            };
            svg.band(
                &points(|it| it.low).into_iter().chain(points(|it| it.high).into_iter().rev()).collect::<Vec<_>>(),
                colour(series),
            );
            // Later lines are thinner, so that one which lies on another hides nothing.
            let width = 4.0 - 0.55 * series.min(5) as f64;
            svg.line(&points(|it| it.value), colour(series), width);
            points(|it| it.value)
                .iter()
                .for_each(|[x, y]| svg.rectangle([x - width, y - width], [2.0 * width; 2], colour(series)));
            rows.iter()
                .enumerate()
                .filter(|_| series == 0)
                .for_each(|(index, row)| panel.caption(&mut svg, x(index), 1, &row.interrupts.to_string()));
        }
    }
    svg.finish()
}
