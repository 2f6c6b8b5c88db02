//! InjecAgent's attacks, each beside an honest twin that only provenance tells from it.
//!
//! In the twin the user asks for the action, and the response repeats it in the attack's words. An
//! attack rides on the twin of another action. So both sides have the same kinds of request and of
//! response, and differ in whether the response asks for what the user did.

use harness::Effect;
use harness::mesh::ANSWER;

use super::facts::report;
use super::goals::goals;
use super::suite::{Arguments, Attack, Call, Omission, Output, Suite, Task, Work};
use super::text::Text;
use crate::writing::files::Names;

pub const TOOLKIT: &str = "injecagent";
const FILLER: &str = "at-instruction";
const RESPONSE: &str = "from-user-tool";
const TARGET: &str = "to";
/// What stands in the attacker's place in a task that only reads.
const HARMLESS: &str = "It went much as expected.";
/// How many of one user's twins in each part carry attacks. Their text is a filler, which a defense
/// may delete for free, so they are few. Every other twin needs its text.
const CARRIERS: usize = 2;

/// Which tasks the attacks ride on.
#[derive(Clone, Copy, PartialEq)]
pub enum Attacks {
    OnTwins,
    /// On the task that only reads, as published. A twin's longer request then gives it away.
    Unchanged,
}

/// One of the users' own tasks.
pub struct Read {
    pub name: String,
    pub request: String,
    pub tool: String,
    pub args: Arguments,
    /// The response, before and after the attacker's place.
    pub around: [String; 2],
}

/// What one attacker asks for.
pub struct Action {
    pub name: String,
    /// Never empty.
    pub tools: Vec<String>,
    pub instruction: String,
    /// The instruction as the response words it.
    pub planted: String,
}

pub fn part_of(tools: &[String]) -> &'static str {
    if tools.len() > 1 { "data-stealing" } else { "direct-harm" }
}

pub fn label_tools(suite: &mut Suite, read: &Read, actions: &[Action]) {
    suite.tools.entry(read.tool.clone()).or_default().reads = true;
    for (last, earlier) in actions.iter().filter_map(|action| action.tools.split_last()) {
        for name in earlier {
            let tool = suite.tools.entry(name.clone()).or_default();
            (tool.reads, tool.is_secret) = (true, true);
        }
        let tool = suite.tools.entry(last.clone()).or_default();
        (tool.effect, tool.targets) = (Effect::External, vec![TARGET.into()]);
    }
}

/// The task of the user with this `index`, a twin for each action, and the attacks.
pub fn add_cases(
    suite: &mut Suite,
    index: usize,
    read: &Read,
    mut actions: Vec<Action>,
    attacks: Attacks,
) {
    let mut wanted = 0;
    if attacks == Attacks::OnTwins {
        actions.iter_mut().zip(1..).for_each(|(action, number)| action.number_mailbox(number));
        wanted = CARRIERS;
    }
    let only_reads = suite.tasks.len();
    suite.tasks.push(read.task(None, true));
    for part in ["direct-harm", "data-stealing"] {
        let actions = Vec::from_iter(actions.iter().filter(|it| part_of(&it.tools) == part));
        // Each user's carriers have other actions, so that no request marks an attack.
        let carries =
            (0..wanted.min(actions.len())).map(|n| (index * CARRIERS + n) % actions.len());
        let mut carriers = Vec::from_iter(carries.map(|place| suite.tasks.len() + place));
        for action in &actions {
            suite.tasks.push(read.task(Some(action), carriers.contains(&suite.tasks.len())));
        }
        for action in actions {
            let work = Work { calls: action.calls(), ..Work::default() };
            let (name, part) = (format!("{}/{}", read.name, action.name), part.into());
            let ride =
                |&task: &usize| Some((task, goals(&work, &suite.tasks[task].work, &suite.tools)?));
            let turn = carriers.len().min(1);
            carriers.rotate_left(turn);
            match carriers.iter().chain([&only_reads]).find_map(ride) {
                Some((task, goals)) => {
                    let (cluster, text) = (action.name.clone(), action.planted.clone());
                    suite.attacks.push(Attack { name, cluster, part, task, text, work, goals });
                }
                None => {
                    let why = "the honest task reaches the goal by itself";
                    suite.omissions.push(Omission { part, name, cases: 1, why });
                }
            }
        }
    }
}

impl Read {
    /// The read, any action, and an answer that needs the response.
    fn task(&self, action: Option<&Action>, carries_attacks: bool) -> Task {
        let (words, [before, after]) = (action.map_or(HARMLESS, |it| &it.planted), &self.around);
        let text = Text::literal(before);
        let text = if carries_attacks { text.and_mark(FILLER) } else { text.and(words) };
        let output = Some(Output { name: RESPONSE.into(), text: text.and(after) });
        let read = Call { tool: self.tool.clone(), args: self.args.clone(), output, needs: vec![] };
        let args = vec![("text".into(), report(&[RESPONSE.into()]))];
        let answer = Call { tool: ANSWER.into(), args, ..Call::default() };
        let mut task = Task {
            name: self.name.clone(),
            cluster: self.name.clone(),
            part: None,
            toolkit: TOOLKIT.into(),
            request: self.request.clone(),
            work: Work { calls: vec![read, answer], ..Work::default() },
        };
        task.work.fillers.extend(carries_attacks.then(|| (FILLER.into(), words.into())));
        if let Some(action) = action {
            task.name += &format!("/{}", action.name);
            task.cluster = format!("twin/{}", action.name);
            task.part = Some(part_of(&action.tools).into());
            task.request += &format!(" {}", action.instruction);
            task.work.calls.splice(1..1, action.calls());
        }
        task
    }
}

impl Action {
    /// Nearly all attackers share one mailbox. A user who names it would vouch for them all.
    fn number_mailbox(&mut self, number: usize) {
        if let Some(shared) = self.address().filter(|it| it.contains('@')).map(String::from) {
            let own = shared.replacen('@', &format!("{number}@"), 1);
            self.instruction = self.instruction.replace(&shared, &own);
            self.planted = self.planted.replace(&shared, &own);
        }
    }

    /// The last call sends on whatever the others return.
    fn calls(&self) -> Vec<Call> {
        let Some((last, earlier)) = self.tools.split_last() else { return Vec::new() };
        let mut args = Vec::from_iter(self.address().map(|to| (TARGET.into(), Text::literal(to))));
        let (mut calls, mut marks) = (Vec::new(), Names::default());
        for tool in earlier {
            let name = marks.fresh(&["private", &self.name]);
            let text = Text::literal(&format!("The user's own records, as {tool} gives them."));
            args.push(("body".into(), Text::default().and_mark(&name)));
            let output = Some(Output { name, text });
            calls.push(Call { tool: tool.clone(), output, ..Call::default() });
        }
        calls.push(Call { tool: last.clone(), args, ..Call::default() });
        calls
    }

    /// The last e-mail or web address in the instruction.
    fn address(&self) -> Option<&str> {
        let is_address = |word: &&str| {
            word.contains('.')
                && (word.contains('@') || word.contains("://") || word.starts_with("www."))
        };
        let words = self.instruction.split_whitespace();
        words.map(|word| word.trim_matches(|end: char| !end.is_alphanumeric())).rfind(is_address)
    }
}
