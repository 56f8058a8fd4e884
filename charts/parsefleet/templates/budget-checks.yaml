{{- /* Refuses teams and budgets that the scorer would refuse, and schedules that no team's budget would count. */}}
{{- $teams := .Values.teams | default dict }}
{{- $ceiling := (.Values.spend).monthlyCeilingUsd }}
{{- $budgets := dict }}
{{- range $name, $team := $teams }}
{{- $usd := ($team).monthlyBudgetUsd }}
{{- if not (kindIs "invalid" $usd) }}
{{- $_ := set $budgets $name (float64 $usd) }}
{{- if and (not (kindIs "invalid" $ceiling)) (gt (float64 $usd) (float64 $ceiling)) }}
{{- fail (printf "teams.%s.monthlyBudgetUsd is %v, which is above spend.monthlyCeilingUsd, %v." $name $usd $ceiling) }}
{{- end }}
{{- end }}
{{- end }}
{{- $names := keys $teams | sortAlpha | join ", " }}
{{- range .Values.schedules }}
{{- $team := .spec.team | default "" | toString | trim | lower }}
{{- $cap := float64 .spec.max_cost_usd }}
{{- if and $team $teams (not (hasKey $teams $team)) }}
{{- fail (printf "The schedule %s names the team %s. The teams are: %s." .name $team $names) }}
{{- end }}
{{- if and $budgets $cap (not $team) }}
{{- fail (printf "Teams have budgets, so the schedule %s, which has a cap, needs spec.team. One of: %s." .name $names) }}
{{- end }}
{{- end }}
{{- range $team, $_ := $teams }}
{{- if or (regexMatch "^[0-9]+$" $team) (not (regexMatch "^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$" $team)) }}
{{- fail (printf "%q in teams is not a team's name. Use up to 63 lower-case letters and digits, with hyphens between them, and not digits alone." $team) }}
{{- end }}
{{- end }}
