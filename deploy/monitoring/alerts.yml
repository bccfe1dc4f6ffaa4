groups:
  - name: postbag
    rules:
      - alert: PostbagApiDown
        expr: up{job="postbag"} == 0
        for: 2m
        annotations: { summary: "The API at {{ $labels.instance }} does not answer." }
      - alert: PostbagPartDown
        expr: max by (part) (postbag_up) == 0
        for: 2m
        annotations: { summary: "The {{ $labels.part }} is down." }
      - alert: PostbagErrors
        expr: sum(rate(postbag_request_seconds_count{status=~"5..", route=~"/v1/ask|/v1/search"}[5m])) / sum(rate(postbag_request_seconds_count{route=~"/v1/ask|/v1/search"}[5m])) > 0.05
        for: 10m
        annotations: { summary: "Over 5% of questions and searches fail or are turned away." }
      - alert: PostbagSlow
        expr: histogram_quantile(0.5, sum by (le) (rate(postbag_answer_seconds_bucket{part="all"}[15m]))) > 2
        for: 15m
        annotations: { summary: "The median answer takes over 2 seconds." }
      - alert: PostbagBacklog
        expr: min by (work) (postbag_waiting{work=~"unindexed|reward_events"}) > 1000
        for: 1h
        annotations: { summary: "Much has waited for an hour: {{ $labels.work }}." }
      - alert: PostbagRunStuck
        expr: min(postbag_run{measure="silent_seconds"}) > 300
        for: 5m
        annotations: { summary: "No trainer is working on the run." }
      - alert: PostbagModelWorse
        expr: max(postbag_checkup_worse) == 1
        annotations: { summary: "The latest checkup found the live model less accurate or slower." }
