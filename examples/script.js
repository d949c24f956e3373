// What the scripted models do, so that the examples run with no key. Each then answers with its last tool result.

export const prompt = 'How good is the email subject "Quick question about your AI strategy"?';

export const calls = [
  { name: "Skill", input: { skill: "email-subject-scorer" } },
  {
    name: "Bash",
    input: { command: `python scripts/score_subject.py '{"subject": "Quick question about your AI strategy"}'` },
  },
];
