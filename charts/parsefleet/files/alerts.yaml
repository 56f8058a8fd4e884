# Every scorer exports the same gauges of runs, arms and gates, so `max by` makes one series of them.
# The chart puts the web app's address in place of WEB, or leaves `run_url` out.
groups:
  - name: parsefleet-runs
    rules:
      - alert: ParsefleetSpendNearCap
        expr: |
          max by (fleet, run_id) (parsefleet_run_spend_usd{fleet="local"})
            / (max by (fleet, run_id) (parsefleet_run_cap_usd{fleet="local"}) > 0) > 0.9
          and on (run_id) parsefleet_run_status{fleet="local", status="running"}
        labels:
          severity: warning
        annotations:
          summary: A run is close to its cap.
          description: Run {{ $labels.run_id }} in {{ $labels.fleet }} has spent {{ $value | humanizePercentage }} of its cap.
          runbook_url: RUNBOOK#parsefleetspendnearcap
          run_url: WEB/runs/{{ $labels.run_id }}/

      # A run stops when its next call might not fit, which can be well short of 90%, and between two scrapes.
      - alert: ParsefleetRunCapped
        expr: max by (fleet, run_id) (parsefleet_run_status{fleet="local", status="capped"})
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A run has stopped at its cap.
          description: Run {{ $labels.run_id }} in {{ $labels.fleet }} stopped at its cap, with work left.
          runbook_url: RUNBOOK#parsefleetruncapped
          run_url: WEB/runs/{{ $labels.run_id }}/

      # The subquery follows a run from one scorer pod to the next. While the store is unreadable, the gauges stand still.
      - alert: ParsefleetRunStalled
        expr: |
          max by (fleet, run_id) (parsefleet_run_status{fleet="local", status="running"})
          and on (run_id) parsefleet_run_status{fleet="local", status="running"} offset 45m
          unless on (run_id) max_over_time(parsefleet_run_status{fleet="local", status!="running"}[45m])
          unless on (run_id)
            changes(max by (run_id, stage, state) (parsefleet_run_units{fleet="local", state!="total"})[45m:1m]) > 0
          unless on () max(parsefleet_store_up{fleet="local"}) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A run is making no progress.
          description: Run {{ $labels.run_id }} in {{ $labels.fleet }} has finished no work for 45 minutes.
          runbook_url: RUNBOOK#parsefleetrunstalled
          run_url: WEB/runs/{{ $labels.run_id }}/

      - alert: ParsefleetRunUnfinished
        expr: max by (fleet, run_id) (parsefleet_run_status{fleet="local", status="unfinished"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A run has stopped with work left.
          description: Run {{ $labels.run_id }} in {{ $labels.fleet }} is unfinished, and nothing has resumed it for 15 minutes.
          runbook_url: RUNBOOK#parsefleetrununfinished
          run_url: WEB/runs/{{ $labels.run_id }}/

  - name: parsefleet-arms
    rules:
      # One refusal stops an arm. A refused retry does not: a vendor may answer 404 for a job that it has just made.
      # Faults above a quarter of the successes are above a fifth of the calls.
      - alert: ParsefleetVendorErrors
        expr: |
          sum by (fleet, stage, arm, model, cause) (increase(parsefleet_failures_total{fleet="local", cause="refused"}[1h])) > 0
          or ignoring (cause)
          sum by (fleet, stage, arm, model) (
            increase(parsefleet_retries_total{fleet="local", cause!~"document|interrupted|rate_limited"}[15m])
            + increase(parsefleet_failures_total{fleet="local", cause!~"document|interrupted|rate_limited"}[15m])
          ) >= 5 > sum by (fleet, stage, arm, model) (increase(parsefleet_successes_total{fleet="local"}[15m])) / 4
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Calls to a vendor or a model are failing.
          description: >-
            {{ or $labels.arm $labels.model }} ({{ $labels.stage }}) in {{ $labels.fleet }}
            {{ if $labels.cause }}refused a call. Check its key, credit and address.
            {{- else }}failed more than a fifth of its calls in 15 minutes.{{ end }}
          runbook_url: RUNBOOK#parsefleetvendorerrors

      # A comparison with the run before lapses after four days, since the next run may be a month away.
      - alert: ParsefleetParseTimeUp
        expr: |
          max by (fleet, suite, dataset, split, arm) (
            parsefleet_arm_parse_seconds{fleet="local"} / parsefleet_arm_previous_parse_seconds{fleet="local"} > 1.5
            and parsefleet_arm_parse_seconds{fleet="local"} - parsefleet_arm_previous_parse_seconds{fleet="local"} > 1
            and time() - parsefleet_arm_run_timestamp_seconds{fleet="local"} < 4 * 86400
          )
        for: 5m
        labels:
          severity: info
        annotations:
          summary: An arm parses more slowly than in the run before.
          description: >-
            {{ $labels.arm }} in {{ $labels.fleet }} took {{ $value | printf "%.1f" }} times as long
            on {{ $labels.dataset }} ({{ $labels.split }}) as in the comparable run before.
          runbook_url: RUNBOOK#parsefleetparsetimeup
          # The run is looked up. As a label, it would make a new alert of each later run.
          run_url: >-
            WEB/{{ with printf `parsefleet_arm_run{fleet=%q, suite=%q, dataset=%q, split=%q, arm=%q}` $labels.fleet $labels.suite $labels.dataset $labels.split $labels.arm | query }}runs/{{ first . | label "run_id" }}/{{ end }}

      # A gate's result does not lapse. Only an arm that has none is compared with the run before.
      # Rounded, because in floating point 0.85 - 0.8 is less than 0.05.
      - alert: ParsefleetScoreDown
        expr: |
          max by (fleet, baseline, suite, dataset, split, arm) (parsefleet_gate_tripped{fleet="local"}) == 1
          or max by (fleet, suite, dataset, split, arm) (
            round(100 * (parsefleet_arm_previous_score{fleet="local"} - parsefleet_arm_score{fleet="local"}), 0.001) >= 5
            and time() - parsefleet_arm_run_timestamp_seconds{fleet="local"} < 4 * 86400
            unless on (suite, dataset, split, arm) parsefleet_gate_tripped{fleet="local"}
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: An arm does worse than it did.
          description: >-
            {{ $labels.arm }} in {{ $labels.fleet }}
            {{ if $labels.baseline }}tripped the gate on {{ $labels.dataset }} ({{ $labels.split }}).
            Against the baseline {{ $labels.baseline }}, its score or completion fell, a critical case now fails, or it is missing.
            {{- else }}scored {{ $value | printf "%.1f" }} points lower
            on {{ $labels.dataset }} ({{ $labels.split }}) than in the comparable run before.{{ end }}
          runbook_url: RUNBOOK#parsefleetscoredown
          run_url: >-
            WEB/{{ if $labels.baseline }}
            {{- with printf `parsefleet_gate_run{fleet=%q, baseline=%q}` $labels.fleet $labels.baseline | query }}runs/{{ first . | label "run_id" }}/gate{{ end }}
            {{- else }}
            {{- with printf `parsefleet_arm_run{fleet=%q, suite=%q, dataset=%q, split=%q, arm=%q}` $labels.fleet $labels.suite $labels.dataset $labels.split $labels.arm | query }}runs/{{ first . | label "run_id" }}/{{ end }}
            {{- end }}

      - alert: ParsefleetGateUnusable
        expr: min by (fleet, baseline) (parsefleet_gate_usable{fleet="local"}) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A gate cannot judge its runs.
          description: >-
            The latest run that was gated against the baseline {{ $labels.baseline }} in {{ $labels.fleet }}
            could not be compared with it, so a decline may go unseen.
          runbook_url: RUNBOOK#parsefleetgateunusable
          run_url: >-
            WEB/{{ with printf `parsefleet_gate_run{fleet=%q, baseline=%q}` $labels.fleet $labels.baseline | query }}runs/{{ first . | label "run_id" }}/gate{{ end }}

  - name: parsefleet-services
    rules:
      - alert: ParsefleetServiceAbsent
        expr: |
          absent(parsefleet_service_info{fleet="local", component="gateway"})
          or absent(parsefleet_service_info{fleet="local", component="reader"})
          or absent(parsefleet_service_info{fleet="local", component="judge"})
          or absent(parsefleet_service_info{fleet="local", component="scorer"})
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: A service has disappeared from Prometheus.
          description: No {{ $labels.component }} in {{ $labels.fleet }} has answered a scrape for 10 minutes.
          runbook_url: RUNBOOK#parsefleetserviceabsent

      # `min`, because one such scorer still takes its share of the calls.
      - alert: ParsefleetStoreUnreadable
        expr: min by (fleet) (parsefleet_store_up{fleet="local"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A scorer cannot read the store.
          description: A scorer in {{ $labels.fleet }} cannot read the store, so its gauges of runs and scores are out of date.
          runbook_url: RUNBOOK#parsefleetstoreunreadable
