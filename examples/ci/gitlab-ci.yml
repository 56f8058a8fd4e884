# Add to .gitlab-ci.yml. docs/guides/ci.md explains it.
gate:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    PARSEFLEET_ARMS: examples/invoices/arms.yaml
  script:
    - pip install -r requirements.txt
    - >-
      parsefleet run --suite extraction --dataset examples/invoices --arms ours
      --baseline baseline.json --out gate.xml --out gate.md
  artifacts:
    when: always
    expose_as: What got worse
    paths: [gate.md]
    reports:
      junit: gate.xml
