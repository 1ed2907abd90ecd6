"""Each paper's protocol, experiments, printed numbers and claims."""
