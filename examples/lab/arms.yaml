# PARSEFLEET_ARMS=examples/lab/arms.yaml parsefleet run --suite lab --dataset examples/lab/suite.yaml --arms words --repeats 3
arms:
  words:
    like: command-lab
    summary: Reads text files, and searches them by their words.
    command: [python3, adapter.py, "{input}", "{output}"]
    environment: [PATH]
    settings: {build: "1", lanes: [parse, retrieval]}
