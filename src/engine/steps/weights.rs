//! A competence with weights: it draws one of the steps that it could take.

use super::context::SearchContext;
use super::walk::{Observer, Search, Walk};
use super::way::Progress;
use crate::engine::evaluate::Fate;
use crate::engine::storage::{AgentMask, BLOCK};
use crate::plan::expr::Site;
use crate::plan::ids::{ChoiceId, CompetenceId, ScopeId};
use crate::plan::model::AnyStep;

/// What an infinite weight counts as: 2^128.
const HEAVIEST: f64 = 2.0 * (1u128 << 127) as f64;

struct Candidate {
    choice: ChoiceId,
    scope: ScopeId,
    agents: AgentMask,
    weights: [f32; BLOCK],
}

impl<O: Observer> Search<O> {
    pub(super) fn draw_choice(
        &mut self,
        context: &mut SearchContext,
        walk: &mut Walk,
        (id, site): (CompetenceId, Site),
        agents: AgentMask,
        progress: Progress,
    ) {
        context.fickle |= agents;
        let choices = context.plan.competences[id].choice_ids().take_while(|_| agents.any());
        let mut candidates: Vec<Candidate> =
            choices.filter_map(|it| self.candidate(context, walk, it, agents)).collect();
        if let Some(last_entered) = context.plan.layout.last_entered[id] {
            let last_entered = context.state.get(last_entered);
            let repeating = |it: &Candidate| last_entered.matching(it.agents, |last| last == it.choice.0);
            let have_another = candidates.iter().fold(AgentMask::NONE, |all, it| all | (it.agents & !repeating(it)));
            for candidate in &mut candidates {
                let barred = repeating(candidate) & have_another;
                context.note(AnyStep::Choice(candidate.choice), Fate::WouldRepeat, barred);
                candidate.agents &= !barred;
            }
        }
        let mut drawn = vec![AgentMask::NONE; candidates.len()];
        for lane in agents.lanes() {
            if let Some(number) = pick(&candidates, lane, context.evaluator.draw(lane, site.0)) {
                drawn[number] |= AgentMask::only(lane);
            }
        }
        for (candidate, agents) in candidates.iter().zip(drawn) {
            context.note(AnyStep::Choice(candidate.choice), Fate::NotDrawn, candidate.agents & !agents);
            self.take_scoped(context, walk, candidate.scope, agents, progress);
        }
    }

    fn candidate(
        &mut self,
        context: &mut SearchContext,
        walk: &Walk,
        choice: ChoiceId,
        agents: AgentMask,
    ) -> Option<Candidate> {
        let plan = context.plan;
        let (scope, weight) = plan.choices[choice].run.scope.zip(plan.choices[choice].weight)?;
        // Such a scope holds, so if it is open it has been tried already, and leads nowhere.
        let agents = agents & !context.with_open(walk.level, scope, agents);
        let agents = context.may_take(walk.level, choice, agents);
        let agents = context.not_failing(scope, agents);
        let weights = agents.any().then(|| context.evaluator.values(weight, context.state.registers))?;
        let weighty = agents & AgentMask::from_bytes(weights.map(|weight| (weight > 0.0).into()));
        let leading = self.leads_as_new_scope(context, plan.scopes[scope].target, weighty);
        context.note(AnyStep::Choice(choice), Fate::NoWeight, agents & !weighty);
        context.note(AnyStep::Choice(choice), Fate::LeadsNowhere, weighty & !leading);
        Some(Candidate { choice, scope, agents: leading, weights })
    }
}

/// The number of the candidate on which one agent's draw falls.
fn pick(candidates: &[Candidate], lane: usize, draw: u64) -> Option<usize> {
    let own = candidates.iter().enumerate().filter(|(_, candidate)| candidate.agents.has(lane));
    let weights = own.map(|(number, candidate)| (number, f64::from(candidate.weights[lane]).min(HEAVIEST)));
    let mark = (draw >> 11) as f64 / (1u64 << 53) as f64 * weights.clone().map(|(_, weight)| weight).sum::<f64>();
    let (mut sum, mut picked) = (0.0, None);
    for (number, weight) in weights {
        (sum, picked) = (sum + weight, Some(number));
        if sum > mark {
            break;
        }
    }
    picked
}
