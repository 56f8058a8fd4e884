# Every scorer exports the same gauges of runs, arms and gates, so `max by` makes one series of them.
# The chart puts the runbook's address in place of RUNBOOK, and the web app's in place of WEB, or leaves `run_url` out.
groups:
  - name: parsefleet-runs
    rules:
      - alert: ParsefleetSpendNearCap
        expr: |
          max by (fleet, team, run_id) (parsefleet_run_spend_usd{fleet="local"})
            / (max by (fleet, team, run_id) (parsefleet_run_cap_usd{fleet="local"}) > 0) > 0.9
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
        expr: max by (fleet, team, run_id) (parsefleet_run_status{fleet="local", status="capped"})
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
          max by (fleet, team, run_id) (parsefleet_run_status{fleet="local", status="running"})
          and on (run_id) parsefleet_run_status{fleet="local", status="running"} offset 45m
          unless on (run_id) max_over_time(parsefleet_run_status{fleet="local", status!="running"}[45m])
          unless on (run_id) max_over_time(parsefleet_run_waiting{fleet="local"}[45m])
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

      # It takes the runs that the alert above spares because they wait.
      - alert: ParsefleetRunWaiting
        expr: |
          max by (fleet, team, run_id) (parsefleet_run_status{fleet="local", status=~"running|waiting"})
          and on (run_id) parsefleet_run_status{fleet="local", status=~"running|waiting"} offset 2h
          and on (run_id) (
            parsefleet_run_status{fleet="local", status="waiting"} or max_over_time(parsefleet_run_waiting{fleet="local"}[45m])
          )
          unless on (run_id) max_over_time(parsefleet_run_status{fleet="local", status!~"running|waiting"}[2h])
          unless on (run_id)
            changes(max by (run_id, stage, state) (parsefleet_run_units{fleet="local", state!="total"})[2h:1m]) > 0
          unless on () max(parsefleet_store_up{fleet="local"}) == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A run has waited for a long time.
          description: Run {{ $labels.run_id }} in {{ $labels.fleet }} has waited two hours for its turn or for a vendor's slot.
          runbook_url: RUNBOOK#parsefleetrunwaiting
          run_url: WEB/runs/{{ $labels.run_id }}/

      - alert: ParsefleetRunUnfinished
        expr: max by (fleet, team, run_id) (parsefleet_run_status{fleet="local", status="unfinished"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A run has stopped with work left.
          description: Run {{ $labels.run_id }} in {{ $labels.fleet }} is unfinished, and nothing has resumed it for 15 minutes.
          runbook_url: RUNBOOK#parsefleetrununfinished
          run_url: WEB/runs/{{ $labels.run_id }}/

  - name: parsefleet-money
    rules:
      - alert: ParsefleetBudgetNear
        expr: |
          max by (fleet, team) (parsefleet_team_spend_usd{fleet="local"})
            / (max by (fleet, team) (parsefleet_team_budget_usd{fleet="local"}) > 0) > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A team is close to its monthly budget.
          description: Team {{ $labels.team }} in {{ $labels.fleet }} has spent {{ $value | humanizePercentage }} of its budget.
          runbook_url: RUNBOOK#parsefleetbudgetnear

      - alert: ParsefleetCeilingNear
        expr: |
          max by (fleet) (parsefleet_month_spend_usd{fleet="local"})
            / (max by (fleet) (parsefleet_month_ceiling_usd{fleet="local"}) > 0) > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A release is close to its monthly ceiling.
          description: The runs in {{ $labels.fleet }} have spent {{ $value | humanizePercentage }} of the ceiling.
          runbook_url: RUNBOOK#parsefleetceilingnear

  - name: parsefleet-jobs
    rules:
      # No `for`: a failure is final, and a frequent schedule soon puts a Job of another name in its place.
      - alert: ParsefleetJobFailed
        expr: max by (fleet, team, job_name, run_id, reason) (parsefleet_job_failed{fleet="local"})
        labels:
          severity: warning
        annotations:
          summary: A Job was refused, or failed without a run.
          description: The Job {{ $labels.job_name }} in {{ $labels.fleet }} has failed ({{ $labels.reason }}).
          runbook_url: RUNBOOK#parsefleetjobfailed

      # The reason is looked up. As a label, each change of it would start the wait afresh.
      - alert: ParsefleetJobNotStarted
        expr: max by (fleet, team, job_name, run_id) (parsefleet_job_not_started{fleet="local"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A Job cannot start.
          description: >-
            The Job {{ $labels.job_name }} in {{ $labels.fleet }} has had no running pod for 10 minutes
            {{- with printf `parsefleet_job_not_started{fleet=%q, job_name=%q}` $labels.fleet $labels.job_name | query }} ({{ first . | label "reason" }}){{ end }}.
          runbook_url: RUNBOOK#parsefleetjobnotstarted

      - alert: ParsefleetScheduleMissed
        expr: max by (fleet, team, cronjob) (parsefleet_schedule_missed{fleet="local"})
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A schedule did not fire.
          description: The CronJob {{ $labels.cronjob }} in {{ $labels.fleet }} made no Job when it was due.
          runbook_url: RUNBOOK#parsefleetschedulemissed

      # The scorer looks up a failed Job's run, so this also follows from an unreadable store, which has its own alert.
      - alert: ParsefleetJobsUnreadable
        expr: |
          min by (fleet) (parsefleet_jobs_up{fleet="local"}) == 0
          unless min by (fleet) (parsefleet_store_up{fleet="local"}) == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A scorer cannot list the Jobs.
          description: A scorer in {{ $labels.fleet }} cannot list the release's Jobs, so one that fails would go unseen.
          runbook_url: RUNBOOK#parsefleetjobsunreadable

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
          max by (fleet, team, suite, dataset, split, arm) (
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
            WEB/{{ with printf `parsefleet_arm_run{fleet=%q, team=%q, suite=%q, dataset=%q, split=%q, arm=%q}` $labels.fleet $labels.team $labels.suite $labels.dataset $labels.split $labels.arm | query }}runs/{{ first . | label "run_id" }}/{{ end }}

      # A gate's result does not lapse. Only an arm that has none is compared with the run before.
      # Rounded, because in floating point 0.85 - 0.8 is less than 0.05.
      - alert: ParsefleetScoreDown
        expr: |
          max by (fleet, baseline, team, suite, dataset, split, arm) (parsefleet_gate_tripped{fleet="local"}) == 1
          or max by (fleet, team, suite, dataset, split, arm) (
            round(100 * (parsefleet_arm_previous_score{fleet="local"} - parsefleet_arm_score{fleet="local"}), 0.001) >= 5
            and time() - parsefleet_arm_run_timestamp_seconds{fleet="local"} < 4 * 86400
            unless on (team, suite, dataset, split, arm) parsefleet_gate_tripped{fleet="local"}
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
            {{- with printf `parsefleet_arm_run{fleet=%q, team=%q, suite=%q, dataset=%q, split=%q, arm=%q}` $labels.fleet $labels.team $labels.suite $labels.dataset $labels.split $labels.arm | query }}runs/{{ first . | label "run_id" }}/{{ end }}
            {{- end }}

      - alert: ParsefleetGateUnusable
        expr: min by (fleet, baseline, team) (parsefleet_gate_usable{fleet="local"}) == 0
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
