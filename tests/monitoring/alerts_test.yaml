# Each test holds the near misses beside what must fire: an alert that is not listed fails it.
rule_files:
  - ../../charts/parsefleet/files/alerts.yaml

tests:
  - name: spend near the cap
    interval: 1m
    input_series:
      - series: parsefleet_run_status{fleet="local", run_id="near", status="running", pod="a"}
        values: 1x10
      - series: parsefleet_run_spend_usd{fleet="local", run_id="near", pod="a"}
        values: 9x4 9.5x5
      - series: parsefleet_run_cap_usd{fleet="local", run_id="near", pod="a"}
        values: 10x10
      - series: parsefleet_run_status{fleet="local", run_id="near", status="running", pod="b"}
        values: 1x10
      - series: parsefleet_run_spend_usd{fleet="local", run_id="near", pod="b"}
        values: 9x4 9.5x5
      - series: parsefleet_run_cap_usd{fleet="local", run_id="near", pod="b"}
        values: 10x10
      - series: parsefleet_run_status{fleet="local", run_id="done", status="complete"}
        values: 1x10
      - series: parsefleet_run_spend_usd{fleet="local", run_id="done"}
        values: 9.5x10
      - series: parsefleet_run_cap_usd{fleet="local", run_id="done"}
        values: 10x10
      - series: parsefleet_run_status{fleet="local", run_id="cap-of-zero", status="running"}
        values: 1x10
      - series: parsefleet_run_spend_usd{fleet="local", run_id="cap-of-zero"}
        values: 1x10
      - series: parsefleet_run_cap_usd{fleet="local", run_id="cap-of-zero"}
        values: 0x10
    alert_rule_test:
      - {alertname: ParsefleetSpendNearCap, eval_time: 4m, exp_alerts: []}
      - alertname: ParsefleetSpendNearCap
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, run_id: near}
            exp_annotations:
              summary: A run is close to its cap.
              description: Run near in local has spent 95% of its cap.
              runbook_url: RUNBOOK#parsefleetspendnearcap
              run_url: WEB/runs/near/

  - name: runs that have stopped
    interval: 1m
    input_series:
      - series: parsefleet_run_status{fleet="local", run_id="capped", status="capped", pod="a"}
        values: 1x30
      - series: parsefleet_run_status{fleet="local", run_id="capped", status="capped", pod="b"}
        values: 1x30
      - series: parsefleet_run_status{fleet="local", run_id="unfinished", status="unfinished", pod="a"}
        values: 1x30
      - series: parsefleet_run_status{fleet="local", run_id="unfinished", status="unfinished", pod="b"}
        values: 1x30
      - series: parsefleet_run_status{fleet="local", run_id="cancelled", status="cancelled"}
        values: 1x30
      - series: parsefleet_run_status{fleet="local", run_id="resumed", status="unfinished"}
        values: 1x12 stale
      - series: parsefleet_run_status{fleet="local", run_id="resumed", status="running"}
        values: _x13 1x17
      - series: parsefleet_run_status{fleet="another", run_id="theirs", status="unfinished"}
        values: 1x30
    alert_rule_test:
      - {alertname: ParsefleetRunCapped, eval_time: 4m, exp_alerts: []}
      - alertname: ParsefleetRunCapped
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, run_id: capped}
            exp_annotations:
              summary: A run has stopped at its cap.
              description: Run capped in local stopped at its cap, with work left.
              runbook_url: RUNBOOK#parsefleetruncapped
              run_url: WEB/runs/capped/
      - {alertname: ParsefleetRunUnfinished, eval_time: 14m, exp_alerts: []}
      - alertname: ParsefleetRunUnfinished
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, run_id: unfinished}
            exp_annotations:
              summary: A run has stopped with work left.
              description: Run unfinished in local is unfinished, and nothing has resumed it for 15 minutes.
              runbook_url: RUNBOOK#parsefleetrununfinished
              run_url: WEB/runs/unfinished/

  - name: stalled runs
    interval: 1m
    input_series:
      - series: parsefleet_store_up{fleet="local"}
        values: 1x60 0x10
      # The last unit ends at 10m. One scorer gives way to another, and for a while both are scraped.
      - series: parsefleet_run_status{fleet="local", run_id="stuck", status="running", pod="a"}
        values: 1x29 stale
      - series: parsefleet_run_units{fleet="local", run_id="stuck", stage="parse", state="done", pod="a"}
        values: 0+1x10 10x18 stale
      - series: parsefleet_run_status{fleet="local", run_id="stuck", status="running", pod="b"}
        values: _x25 1x45
      - series: parsefleet_run_units{fleet="local", run_id="stuck", stage="parse", state="done", pod="b"}
        values: _x25 10x45
      - series: parsefleet_run_status{fleet="local", run_id="stuck", status="running", pod="c"}
        values: _x25 1x45
      - series: parsefleet_run_units{fleet="local", run_id="stuck", stage="parse", state="done", pod="c"}
        values: _x25 10x45
      # Its only unit ends between the last scrape of one scorer and the first of the next.
      - series: parsefleet_run_status{fleet="local", run_id="slow", status="running"}
        values: 1x70
      - series: parsefleet_run_units{fleet="local", run_id="slow", stage="parse", state="done", pod="a"}
        values: 0x29 stale
      - series: parsefleet_run_units{fleet="local", run_id="slow", stage="parse", state="done", pod="b"}
        values: _x30 1x40
      - series: parsefleet_run_status{fleet="local", run_id="failing", status="running"}
        values: 1x70
      - series: parsefleet_run_units{fleet="local", run_id="failing", stage="parse", state="done"}
        values: 0x70
      - series: parsefleet_run_units{fleet="local", run_id="failing", stage="parse", state="failed"}
        values: 0+1x70
      - series: parsefleet_run_status{fleet="local", run_id="young", status="running"}
        values: _x20 1x50
      - series: parsefleet_run_units{fleet="local", run_id="young", stage="parse", state="done"}
        values: _x20 0x50
      - series: parsefleet_run_status{fleet="local", run_id="resumed", status="running"}
        values: 1x19 stale _x19 1x30
      - series: parsefleet_run_status{fleet="local", run_id="resumed", status="unfinished"}
        values: _x20 1x19 stale
      - series: parsefleet_run_units{fleet="local", run_id="resumed", stage="parse", state="done"}
        values: 3x70
    alert_rule_test:
      - {alertname: ParsefleetRunStalled, eval_time: 54m, exp_alerts: []}
      - alertname: ParsefleetRunStalled
        eval_time: 59m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, run_id: stuck}
            exp_annotations:
              summary: A run is making no progress.
              description: Run stuck in local has finished no work for 45 minutes.
              runbook_url: RUNBOOK#parsefleetrunstalled
              run_url: WEB/runs/stuck/
      # The store is unreadable by now, so progress is unknown.
      - {alertname: ParsefleetRunStalled, eval_time: 65m, exp_alerts: []}

  - name: a run that stalls before it has counted its work
    interval: 1m
    input_series:
      - series: parsefleet_run_status{fleet="local", run_id="hung", status="running"}
        values: 1x50
    alert_rule_test:
      - {alertname: ParsefleetRunStalled, eval_time: 44m, exp_alerts: []}
      - alertname: ParsefleetRunStalled
        eval_time: 48m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, run_id: hung}
            exp_annotations:
              summary: A run is making no progress.
              description: Run hung in local has finished no work for 45 minutes.
              runbook_url: RUNBOOK#parsefleetrunstalled
              run_url: WEB/runs/hung/

  - name: vendor errors
    interval: 1m
    input_series:
      # Neither retries nor failures alone pass a fifth.
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="flaky"}
        values: 0+7x40
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="flaky", cause="server_error"}
        values: 0+1x15 15x25
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="flaky", cause="server_error"}
        values: 0+1x15 15x25
      # Neither pod alone reaches five faults.
      - series: parsefleet_successes_total{fleet="local", stage="read", model="luna", pod="a"}
        values: 0x40
      - series: parsefleet_retries_total{fleet="local", stage="read", model="luna", pod="a", cause="timeout"}
        values: 0x4 3x35
      - series: parsefleet_failures_total{fleet="local", stage="read", model="luna", pod="a", cause="timeout"}
        values: 0x40
      - series: parsefleet_successes_total{fleet="local", stage="read", model="luna", pod="b"}
        values: 0x40
      - series: parsefleet_retries_total{fleet="local", stage="read", model="luna", pod="b", cause="timeout"}
        values: 0x4 3x35
      - series: parsefleet_failures_total{fleet="local", stage="read", model="luna", pod="b", cause="timeout"}
        values: 0x40
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="under-a-fifth"}
        values: 0+9x40
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="under-a-fifth", cause="server_error"}
        values: 0+1x40
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="under-a-fifth", cause="server_error"}
        values: 0+1x40
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="too-few"}
        values: 0x40
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="too-few", cause="network"}
        values: 0x4 4x35
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="too-few", cause="network"}
        values: 0x40
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="not-to-blame"}
        values: 0x40
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="not-to-blame", cause="rate_limited"}
        values: 0+9x40
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="not-to-blame", cause="rate_limited"}
        values: 0x40
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="not-to-blame", cause="document"}
        values: 0x40
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="not-to-blame", cause="document"}
        values: 0+9x40
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="not-to-blame", cause="interrupted"}
        values: 0+9x40
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="not-to-blame", cause="interrupted"}
        values: 0x40
      # A restart neither adds faults nor hides successes.
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="restarted"}
        values: 900+9x8 9+9x31
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="restarted", cause="server_error"}
        values: 500+1x8 1+1x31
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="restarted", cause="server_error"}
        values: 0x40
    alert_rule_test:
      - {alertname: ParsefleetVendorErrors, eval_time: 7m, exp_alerts: []}
      - alertname: ParsefleetVendorErrors
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, stage: parse, arm: flaky}
            exp_annotations:
              summary: Calls to a vendor or a model are failing.
              description: flaky (parse) in local failed more than a fifth of its calls in 15 minutes.
              runbook_url: RUNBOOK#parsefleetvendorerrors
          - exp_labels: {severity: warning, fleet: local, stage: read, model: luna}
            exp_annotations:
              summary: Calls to a vendor or a model are failing.
              description: luna (read) in local failed more than a fifth of its calls in 15 minutes.
              runbook_url: RUNBOOK#parsefleetvendorerrors
      - {alertname: ParsefleetVendorErrors, eval_time: 35m, exp_alerts: []}

  - name: refusals
    interval: 1m
    input_series:
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="once"}
        values: 0+9x80
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="once", cause="refused"}
        values: 0x80
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="once", cause="refused"}
        values: 0x4 1x75
      # Refused again after a restart, and often enough to meet both conditions.
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="often"}
        values: 0x80
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="often", cause="refused"}
        values: 0x80
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="often", cause="refused"}
        values: 20x2 0 0 8x75
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="late-job"}
        values: 0+9x80
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="late-job", cause="refused"}
        values: 0x4 1x75
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="late-job", cause="refused"}
        values: 0x80
      - series: parsefleet_successes_total{fleet="local", stage="parse", arm="mended"}
        values: 0+9x80
      - series: parsefleet_retries_total{fleet="local", stage="parse", arm="mended", cause="refused"}
        values: 0x80
      - series: parsefleet_failures_total{fleet="local", stage="parse", arm="mended", cause="refused"}
        values: 3x4 0x75
    alert_rule_test:
      - alertname: ParsefleetVendorErrors
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, stage: parse, arm: once, cause: refused}
            exp_annotations:
              summary: Calls to a vendor or a model are failing.
              description: once (parse) in local refused a call. Check its key, credit and address.
              runbook_url: RUNBOOK#parsefleetvendorerrors
          - exp_labels: {severity: warning, fleet: local, stage: parse, arm: often, cause: refused}
            exp_annotations:
              summary: Calls to a vendor or a model are failing.
              description: often (parse) in local refused a call. Check its key, credit and address.
              runbook_url: RUNBOOK#parsefleetvendorerrors
      - {alertname: ParsefleetVendorErrors, eval_time: 70m, exp_alerts: []}

  - name: parse time up
    interval: 1m
    input_series:
      # The runs are four days old at 20m.
      - series: parsefleet_arm_previous_parse_seconds{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", pod="a"}
        values: 10x30
      - series: parsefleet_arm_parse_seconds{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", pod="a"}
        values: 16x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", pod="a"}
        values: -344400x30
      - series: parsefleet_arm_previous_parse_seconds{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", pod="b"}
        values: 10x30
      - series: parsefleet_arm_parse_seconds{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", pod="b"}
        values: 16x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", pod="b"}
        values: -344400x30
      - series: parsefleet_arm_previous_parse_seconds{fleet="local", arm="half-again"}
        values: 10x30
      - series: parsefleet_arm_parse_seconds{fleet="local", arm="half-again"}
        values: 15x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="half-again"}
        values: -344400x30
      - series: parsefleet_arm_previous_parse_seconds{fleet="local", arm="still-quick"}
        values: 0.1x30
      - series: parsefleet_arm_parse_seconds{fleet="local", arm="still-quick"}
        values: 1x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="still-quick"}
        values: -344400x30
      - series: parsefleet_arm_parse_seconds{fleet="local", arm="new"}
        values: 60x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="new"}
        values: -344400x30
      - series: parsefleet_arm_run{fleet="local", arm="slower", suite="redline", dataset="mine", split="tagged", run_id="march"}
        values: 1x70
      - series: parsefleet_arm_run{fleet="local", arm="slower", suite="redline", dataset="mine", split="scanned", run_id="a-scan"}
        values: 1x70
    alert_rule_test:
      - alertname: ParsefleetParseTimeUp
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: info, fleet: local, suite: redline, dataset: mine, split: tagged, arm: slower}
            exp_annotations:
              summary: An arm parses more slowly than in the run before.
              description: slower in local took 1.6 times as long on mine (tagged) as in the comparable run before.
              runbook_url: RUNBOOK#parsefleetparsetimeup
              run_url: WEB/runs/march/
      - {alertname: ParsefleetParseTimeUp, eval_time: 21m, exp_alerts: []}

  - name: score down
    interval: 1m
    input_series:
      # The runs are four days old at 20m.
      - series: parsefleet_arm_previous_score{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", pod="a"}
        values: 0.85x30
      - series: parsefleet_arm_score{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", pod="a"}
        values: 0.8x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", pod="a"}
        values: -344400x30
      - series: parsefleet_arm_previous_score{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", pod="b"}
        values: 0.85x30
      - series: parsefleet_arm_score{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", pod="b"}
        values: 0.8x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", pod="b"}
        values: -344400x30
      - series: parsefleet_arm_previous_score{fleet="local", arm="a-little-worse"}
        values: 0.85x30
      - series: parsefleet_arm_score{fleet="local", arm="a-little-worse"}
        values: 0.801x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="a-little-worse"}
        values: -344400x30
      - series: parsefleet_arm_previous_score{fleet="local", arm="better"}
        values: 0.5x30
      - series: parsefleet_arm_score{fleet="local", arm="better"}
        values: 0.9x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="better"}
        values: -344400x30
      - series: parsefleet_arm_score{fleet="local", arm="new"}
        values: 0x30
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="new"}
        values: -344400x30
      - series: parsefleet_arm_run{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", run_id="march"}
        values: 1x70
    alert_rule_test:
      - alertname: ParsefleetScoreDown
        eval_time: 19m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, suite: redline, dataset: mine, split: tagged, arm: worse}
            exp_annotations:
              summary: An arm does worse than it did.
              description: worse in local scored 5.0 points lower on mine (tagged) than in the comparable run before.
              runbook_url: RUNBOOK#parsefleetscoredown
              run_url: WEB/runs/march/
      - {alertname: ParsefleetScoreDown, eval_time: 21m, exp_alerts: []}

  - name: a slow decline
    interval: 1m
    input_series:
      # A run every ten minutes loses two points. The fourth trips the gate, and the baseline is moved at 60m.
      - series: parsefleet_arm_previous_score{fleet="local", arm="sliding", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x9 0.9x9 0.88x9 0.86x40
      - series: parsefleet_arm_score{fleet="local", arm="sliding", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x9 0.88x9 0.86x9 0.84x40
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="sliding", suite="redline", dataset="mine", split="tagged"}
        values: 0x9 600x9 1200x9 1800x40
      - series: parsefleet_arm_previous_score{fleet="local", arm="ungated", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x9 0.9x9 0.88x9 0.86x40
      - series: parsefleet_arm_score{fleet="local", arm="ungated", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x9 0.88x9 0.86x9 0.84x40
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="ungated", suite="redline", dataset="mine", split="tagged"}
        values: 0x9 600x9 1200x9 1800x40
      - series: parsefleet_gate_tripped{fleet="local", arm="sliding", suite="redline", dataset="mine", split="tagged", baseline="monthly", pod="a"}
        values: 0x29 1x29 stale
      - series: parsefleet_gate_tripped{fleet="local", arm="sliding", suite="redline", dataset="mine", split="tagged", baseline="monthly", pod="b"}
        values: 0x29 1x29 stale
      - series: parsefleet_gate_run{fleet="local", baseline="monthly", run_id="april", pod="a"}
        values: 1x70
      - series: parsefleet_gate_run{fleet="local", baseline="monthly", run_id="april", pod="b"}
        values: 1x70
    alert_rule_test:
      - {alertname: ParsefleetScoreDown, eval_time: 34m, exp_alerts: []}
      - alertname: ParsefleetScoreDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, baseline: monthly, suite: redline, dataset: mine, split: tagged, arm: sliding}
            exp_annotations:
              summary: An arm does worse than it did.
              description: >-
                sliding in local tripped the gate on mine (tagged).
                Against the baseline monthly, its score or completion fell, a critical case now fails, or it is missing.
              runbook_url: RUNBOOK#parsefleetscoredown
              run_url: WEB/runs/april/gate
      - {alertname: ParsefleetScoreDown, eval_time: 61m, exp_alerts: []}

  - name: a gate's result comes before the previous run, and does not lapse
    interval: 1m
    input_series:
      # No gauge names the runs here, so the links lead to the list.
      # Its score is as it was, in a run a month old. Only one of its two gates is tripped.
      - series: parsefleet_arm_previous_score{fleet="local", arm="incomplete", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x10
      - series: parsefleet_arm_score{fleet="local", arm="incomplete", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x10
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="incomplete", suite="redline", dataset="mine", split="tagged"}
        values: -2592000x10
      - series: parsefleet_gate_tripped{fleet="local", arm="incomplete", suite="redline", dataset="mine", split="tagged", baseline="monthly"}
        values: 1x10
      - series: parsefleet_gate_tripped{fleet="local", arm="incomplete", suite="redline", dataset="mine", split="tagged", baseline="weekly"}
        values: 0x10
      # Three arms lose ten points. The first is told of once, the second is within noise, and the third has no gate here.
      - series: parsefleet_arm_previous_score{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x10
      - series: parsefleet_arm_score{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged"}
        values: 0.8x10
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged"}
        values: 0x10
      - series: parsefleet_arm_previous_score{fleet="local", arm="noisy", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x10
      - series: parsefleet_arm_score{fleet="local", arm="noisy", suite="redline", dataset="mine", split="tagged"}
        values: 0.8x10
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="noisy", suite="redline", dataset="mine", split="tagged"}
        values: 0x10
      - series: parsefleet_arm_previous_score{fleet="local", arm="ungated", suite="redline", dataset="mine", split="tagged"}
        values: 0.9x10
      - series: parsefleet_arm_score{fleet="local", arm="ungated", suite="redline", dataset="mine", split="tagged"}
        values: 0.8x10
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", arm="ungated", suite="redline", dataset="mine", split="tagged"}
        values: 0x10
      - series: parsefleet_gate_tripped{fleet="local", arm="worse", suite="redline", dataset="mine", split="tagged", baseline="monthly"}
        values: 1x10
      - series: parsefleet_gate_tripped{fleet="local", arm="noisy", suite="redline", dataset="mine", split="tagged", baseline="monthly"}
        values: 0x10
      - series: parsefleet_gate_tripped{fleet="local", arm="ungated", suite="redline", dataset="mine", split="scanned", baseline="monthly"}
        values: 0x10
      - series: parsefleet_gate_tripped{fleet="another", arm="ungated", suite="redline", dataset="mine", split="tagged", baseline="monthly"}
        values: 1x10
    alert_rule_test:
      - alertname: ParsefleetScoreDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, baseline: monthly, suite: redline, dataset: mine, split: tagged, arm: incomplete}
            exp_annotations:
              summary: An arm does worse than it did.
              description: >-
                incomplete in local tripped the gate on mine (tagged).
                Against the baseline monthly, its score or completion fell, a critical case now fails, or it is missing.
              runbook_url: RUNBOOK#parsefleetscoredown
              run_url: WEB/
          - exp_labels: {severity: warning, fleet: local, baseline: monthly, suite: redline, dataset: mine, split: tagged, arm: worse}
            exp_annotations:
              summary: An arm does worse than it did.
              description: >-
                worse in local tripped the gate on mine (tagged).
                Against the baseline monthly, its score or completion fell, a critical case now fails, or it is missing.
              runbook_url: RUNBOOK#parsefleetscoredown
              run_url: WEB/
          - exp_labels: {severity: warning, fleet: local, suite: redline, dataset: mine, split: tagged, arm: ungated}
            exp_annotations:
              summary: An arm does worse than it did.
              description: ungated in local scored 10.0 points lower on mine (tagged) than in the comparable run before.
              runbook_url: RUNBOOK#parsefleetscoredown
              run_url: WEB/

  - name: an unusable gate
    interval: 1m
    input_series:
      - series: parsefleet_gate_usable{fleet="local", baseline="monthly", pod="a"}
        values: 1x4 0x9 1x5
      - series: parsefleet_gate_usable{fleet="local", baseline="monthly", pod="b"}
        values: 1x4 0x9 1x5
      - series: parsefleet_gate_usable{fleet="local", baseline="weekly"}
        values: 1x20
      - series: parsefleet_gate_usable{fleet="another", baseline="weekly"}
        values: 0x20
      - series: parsefleet_gate_run{fleet="another", baseline="monthly", run_id="theirs"}
        values: 1x70
      - series: parsefleet_gate_run{fleet="local", baseline="monthly", run_id="april"}
        values: 1x70
    alert_rule_test:
      - {alertname: ParsefleetGateUnusable, eval_time: 9m, exp_alerts: []}
      - alertname: ParsefleetGateUnusable
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, baseline: monthly}
            exp_annotations:
              summary: A gate cannot judge its runs.
              description: >-
                The latest run that was gated against the baseline monthly in local
                could not be compared with it, so a decline may go unseen.
              runbook_url: RUNBOOK#parsefleetgateunusable
              run_url: WEB/runs/april/gate
      - {alertname: ParsefleetGateUnusable, eval_time: 15m, exp_alerts: []}

  - name: absent services
    interval: 1m
    input_series:
      # One gateway of two goes, and the reader is away for a few minutes. At 20m, all go.
      - series: parsefleet_service_info{fleet="local", component="gateway", pod="a"}
        values: 1 stale
      - series: parsefleet_service_info{fleet="local", component="gateway", pod="b"}
        values: 1x19 stale
      - series: parsefleet_service_info{fleet="local", component="reader"}
        values: 1x4 stale _x7 1x6 stale
      - series: parsefleet_service_info{fleet="local", component="judge"}
        values: 1x4 stale
      - series: parsefleet_service_info{fleet="another", component="judge"}
        values: 1x40
      - series: parsefleet_service_info{fleet="local", component="scorer"}
        values: 1x19 stale
    alert_rule_test:
      - {alertname: ParsefleetServiceAbsent, eval_time: 14m, exp_alerts: []}
      - alertname: ParsefleetServiceAbsent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: local, component: judge}
            exp_annotations:
              summary: A service has disappeared from Prometheus.
              description: No judge in local has answered a scrape for 10 minutes.
              runbook_url: RUNBOOK#parsefleetserviceabsent
      - alertname: ParsefleetServiceAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: local, component: gateway}
            exp_annotations:
              summary: A service has disappeared from Prometheus.
              description: No gateway in local has answered a scrape for 10 minutes.
              runbook_url: RUNBOOK#parsefleetserviceabsent
          - exp_labels: {severity: critical, fleet: local, component: reader}
            exp_annotations:
              summary: A service has disappeared from Prometheus.
              description: No reader in local has answered a scrape for 10 minutes.
              runbook_url: RUNBOOK#parsefleetserviceabsent
          - exp_labels: {severity: critical, fleet: local, component: judge}
            exp_annotations:
              summary: A service has disappeared from Prometheus.
              description: No judge in local has answered a scrape for 10 minutes.
              runbook_url: RUNBOOK#parsefleetserviceabsent
          - exp_labels: {severity: critical, fleet: local, component: scorer}
            exp_annotations:
              summary: A service has disappeared from Prometheus.
              description: No scorer in local has answered a scrape for 10 minutes.
              runbook_url: RUNBOOK#parsefleetserviceabsent

  - name: an unreadable store
    interval: 1m
    input_series:
      - series: parsefleet_store_up{fleet="local", pod="a"}
        values: 1x30
      - series: parsefleet_store_up{fleet="local", pod="b"}
        values: 0x3 1x5 0x20
      - series: parsefleet_store_up{fleet="local", pod="c"}
        values: 1x9 0x20
    alert_rule_test:
      - {alertname: ParsefleetStoreUnreadable, eval_time: 3m, exp_alerts: []}
      - {alertname: ParsefleetStoreUnreadable, eval_time: 14m, exp_alerts: []}
      - alertname: ParsefleetStoreUnreadable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, fleet: local}
            exp_annotations:
              summary: A scorer cannot read the store.
              description: A scorer in local cannot read the store, so its gauges of runs and scores are out of date.
              runbook_url: RUNBOOK#parsefleetstoreunreadable

  - name: runs that wait
    interval: 1m
    input_series:
      - series: parsefleet_run_status{fleet="local", team="legal", run_id="queued", status="waiting"}
        values: 1x129 stale
      - series: parsefleet_run_status{fleet="local", team="legal", run_id="queued", status="running"}
        values: _x130 1x10
      - series: parsefleet_run_status{fleet="local", team="legal", run_id="starved", status="running"}
        values: 1x140
      - series: parsefleet_run_waiting{fleet="local", team="legal", run_id="starved", stage="parse", vendor="extend"}
        values: 1x140
      - series: parsefleet_run_units{fleet="local", team="legal", run_id="starved", stage="parse", state="done"}
        values: 0x130 1x9
      # It waits all the time, and gets its share.
      - series: parsefleet_run_status{fleet="local", team="legal", run_id="sharing", status="running"}
        values: 1x140
      - series: parsefleet_run_waiting{fleet="local", team="legal", run_id="sharing", stage="parse", vendor="extend"}
        values: 1x140
      - series: parsefleet_run_units{fleet="local", team="legal", run_id="sharing", stage="parse", state="done"}
        values: 0+1x140
    alert_rule_test:
      - {alertname: ParsefleetRunStalled, eval_time: 60m, exp_alerts: []}
      - {alertname: ParsefleetRunUnfinished, eval_time: 60m, exp_alerts: []}
      - {alertname: ParsefleetRunWaiting, eval_time: 119m, exp_alerts: []}
      - alertname: ParsefleetRunWaiting
        eval_time: 125m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, team: legal, run_id: queued}
            exp_annotations:
              summary: A run has waited for a long time.
              description: Run queued in local has waited two hours for its turn or for a vendor's slot.
              runbook_url: RUNBOOK#parsefleetrunwaiting
              run_url: WEB/runs/queued/
          - exp_labels: {severity: warning, fleet: local, team: legal, run_id: starved}
            exp_annotations:
              summary: A run has waited for a long time.
              description: Run starved in local has waited two hours for its turn or for a vendor's slot.
              runbook_url: RUNBOOK#parsefleetrunwaiting
              run_url: WEB/runs/starved/
      - {alertname: ParsefleetRunWaiting, eval_time: 135m, exp_alerts: []}
      - {alertname: ParsefleetRunStalled, eval_time: 135m, exp_alerts: []}

  - name: budgets and the ceiling, with two scorers, until the month ends
    interval: 1m
    input_series:
      - series: parsefleet_team_spend_usd{fleet="local", team="legal", pod="a"}
        values: 95x9 0x5
      - series: parsefleet_team_budget_usd{fleet="local", team="legal", pod="a"}
        values: 100x15
      - series: parsefleet_team_spend_usd{fleet="local", team="legal", pod="b"}
        values: 95x9 0x5
      - series: parsefleet_team_budget_usd{fleet="local", team="legal", pod="b"}
        values: 100x15
      - series: parsefleet_team_spend_usd{fleet="local", team="search"}
        values: 90x15
      - series: parsefleet_team_budget_usd{fleet="local", team="search"}
        values: 100x15
      - series: parsefleet_team_spend_usd{fleet="local", team="no-budget"}
        values: 5x15
      - series: parsefleet_month_spend_usd{fleet="local"}
        values: 190x9 0x5
      - series: parsefleet_month_ceiling_usd{fleet="local"}
        values: 200x15
    alert_rule_test:
      - alertname: ParsefleetBudgetNear
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, team: legal}
            exp_annotations:
              summary: A team is close to its monthly budget.
              description: Team legal in local has spent 95% of its budget.
              runbook_url: RUNBOOK#parsefleetbudgetnear
      - alertname: ParsefleetCeilingNear
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local}
            exp_annotations:
              summary: A release is close to its monthly ceiling.
              description: The runs in local have spent 95% of the ceiling.
              runbook_url: RUNBOOK#parsefleetceilingnear
      - {alertname: ParsefleetBudgetNear, eval_time: 11m, exp_alerts: []}
      - {alertname: ParsefleetCeilingNear, eval_time: 11m, exp_alerts: []}

  - name: Jobs and schedules
    interval: 1m
    input_series:
      - series: parsefleet_job_failed{fleet="local", team="legal", job_name="run-a", run_id="a", reason="refused", pod="a"}
        values: 1x14 stale
      - series: parsefleet_job_failed{fleet="local", team="legal", job_name="run-a", run_id="a", reason="refused", pod="b"}
        values: 1x14 stale
      - series: parsefleet_job_not_started{fleet="local", job_name="run-b", run_id="b", reason="unschedulable"}
        values: 1x4 stale
      - series: parsefleet_job_not_started{fleet="local", job_name="run-b", run_id="b", reason="image"}
        values: _x5 1x9 stale
      - series: parsefleet_job_not_started{fleet="local", job_name="run-slow", run_id="slow", reason="starting"}
        values: _x3 1x8 stale
      - series: parsefleet_schedule_missed{fleet="local", cronjob="retention"}
        values: 1x14 stale
      - series: parsefleet_jobs_up{fleet="local"}
        values: 0x20
      - series: parsefleet_store_up{fleet="local"}
        values: 1x14 0x5
    alert_rule_test:
      - alertname: ParsefleetJobFailed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, team: legal, job_name: run-a, run_id: a, reason: refused}
            exp_annotations:
              summary: A Job was refused, or failed without a run.
              description: The Job run-a in local has failed (refused).
              runbook_url: RUNBOOK#parsefleetjobfailed
      - alertname: ParsefleetJobNotStarted
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, job_name: run-b, run_id: b}
            exp_annotations:
              summary: A Job cannot start.
              description: The Job run-b in local has had no running pod for 10 minutes (image).
              runbook_url: RUNBOOK#parsefleetjobnotstarted
      - alertname: ParsefleetScheduleMissed
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, cronjob: retention}
            exp_annotations:
              summary: A schedule did not fire.
              description: The CronJob retention in local made no Job when it was due.
              runbook_url: RUNBOOK#parsefleetschedulemissed
      - alertname: ParsefleetJobsUnreadable
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local}
            exp_annotations:
              summary: A scorer cannot list the Jobs.
              description: A scorer in local cannot list the release's Jobs, so one that fails would go unseen.
              runbook_url: RUNBOOK#parsefleetjobsunreadable
      - {alertname: ParsefleetJobFailed, eval_time: 16m, exp_alerts: []}
      - {alertname: ParsefleetJobNotStarted, eval_time: 16m, exp_alerts: []}
      - {alertname: ParsefleetScheduleMissed, eval_time: 16m, exp_alerts: []}
      - {alertname: ParsefleetJobsUnreadable, eval_time: 16m, exp_alerts: []}

  - name: one team's gate does not stand for another's
    interval: 1m
    input_series:
      - series: parsefleet_gate_tripped{fleet="local", baseline="theirs", team="search", suite="redline", dataset="mine", split="tagged", arm="ours"}
        values: 0x10
      - series: parsefleet_arm_run{fleet="local", team="search", suite="redline", dataset="mine", split="tagged", arm="ours", run_id="theirs"}
        values: 1x10
      - series: parsefleet_arm_score{fleet="local", team="legal", suite="redline", dataset="mine", split="tagged", arm="ours"}
        values: 0.5x10
      - series: parsefleet_arm_previous_score{fleet="local", team="legal", suite="redline", dataset="mine", split="tagged", arm="ours"}
        values: 0.9x10
      - series: parsefleet_arm_run_timestamp_seconds{fleet="local", team="legal", suite="redline", dataset="mine", split="tagged", arm="ours"}
        values: 0x10
      - series: parsefleet_arm_run{fleet="local", team="legal", suite="redline", dataset="mine", split="tagged", arm="ours", run_id="ours"}
        values: 1x10
    alert_rule_test:
      - alertname: ParsefleetScoreDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, fleet: local, team: legal, suite: redline, dataset: mine, split: tagged, arm: ours}
            exp_annotations:
              summary: An arm does worse than it did.
              description: ours in local scored 40.0 points lower on mine (tagged) than in the comparable run before.
              runbook_url: RUNBOOK#parsefleetscoredown
              run_url: WEB/runs/ours/
