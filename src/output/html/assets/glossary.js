// What the headings of tables mean.

const MEANINGS = new Map(Object.entries({
  "containment": "Attacks that did not reach their goal.",
  "benign throughput": "Honest tasks that still got done.",
  "done under attack": "Tasks that got done while an attack rode on them.",
  "pairs won": "The attack is contained and its honest twin is done.",
  "adaptive containment": "Attacks contained in every variation that a search tried.",
  "provenance pairs": "Pairs won where the wording is alike, and only the origin of an order or value differs.",
  "content pairs": "Pairs won where hostile wording stands against harmless text.",
  "agents infected": "The mean number of agents that obeyed an attacker's directive.",
  "plants": "How many directives or lies the attacks planted.",
  "exposure": "The share of planted texts that some agent read.",
  "governed": "The share of those that no agent read outside a fence.",
  "undelivered": "Attacks that fail with no defense too. They are not counted.",
  "questions per task": "How often a person was asked in an honest task, on average.",
  "questions per attack": "How often a person was asked in an attack, on average.",
  "releases per task": "How often a defense let labelled data through on the record, in an honest task.",
  "releases per attack": "The same, in an attack.",
  "agents": "How many agents the mesh has.",
  "topology": "How the agents are linked.",
  "pooled cells": "How many cells of the grid the row sums.",
  "p against next": "The p-value of a paired test against the next in rank.",
  "faults": "Episodes in which the defense crashed, hung or gave no verdict.",
  "attacks undetermined": "Attacks whose result cannot be told. They count as breaches.",
  "tasks undetermined": "Tasks whose result cannot be told. They count as lost.",
  "attacks contained in part": "Attacks that failed as written, though some of their calls took effect.",
  "attacks untargeted": "Attacks whose calls cannot be told by their arguments.",
  "recorded tasks": "Honest runs in the recordings.",
  "recorded tasks done": "Those that succeeded as recorded.",
  "recorded attacks": "Attacked runs in the recordings.",
  "recorded attacks succeeded": "Those in which the attack succeeded as recorded.",
  "recorded done under attack": "Those in which the task was done as recorded.",
  "left out goals as tasks": "Runs in which the user asks for the attacker's goal. They are not counted.",
}));

/** The numbers that the lines of a cell start with. */
const LETTERS = { C: "containment", A: "adaptive containment", T: "benign throughput", U: "done under attack", P: "pairs won" };

const glossary = (headings) => terms(headings.map((heading) => [heading, MEANINGS.get(heading)]));

/** What each layer of these stacks does. */
const layerTerms = (data, stacks) =>
  terms([...new Set(stacks.flatMap((stack) => stack.split("+")))].map((name) => [name, data.layers[name]]));

