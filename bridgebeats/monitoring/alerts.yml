# Alert rules for Prometheus. They expect BridgeBeats to be scraped by a job named "bridgebeats".
# Every web process reports the same figures, so each rule takes the maximum over instances.
groups:
  - name: bridgebeats
    rules:
      - alert: BridgeBeatsUnreachable
        expr: absent(up{job="bridgebeats"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No web process answers /metrics.

      - alert: BridgeBeatsStoreDown
        expr: max by (store) (bridgebeats_store_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "BridgeBeats cannot reach its {{ $labels.store }}."

      - alert: BridgeBeatsProcessMissing
        expr: max by (role) (bridgebeats_processes{role=~"worker|scheduler"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.role }} is running."

      - alert: BridgeBeatsReaderStopped
        expr: |
          max by (role) (max_over_time(bridgebeats_processes{role=~"prober|firehose"}[6h])) > 0
          unless max by (role) (bridgebeats_processes) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.role }} has stopped."

      - alert: BridgeBeatsPeopleWaiting
        expr: max by (queue) (bridgebeats_queue_oldest_age_seconds{lane="interactive", reason="runnable"}) > 30
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Interactive work on {{ $labels.queue }} has waited {{ $value | humanizeDuration }}."

      - alert: BridgeBeatsQueueStuck
        expr: |
          max by (queue) (bridgebeats_queue_depth{reason="runnable"}) > 0
          and max by (queue) (increase(bridgebeats_message_outcomes_total[10m])) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.queue }} has work that could run, and none is being done."

      - alert: BridgeBeatsProviderDenied
        expr: max by (provider) (max_over_time(bridgebeats_provider_condition{condition="denied"}[2m])) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.provider }} refuses its credentials."

      # An outage is a run of short pauses with a trial call between them, so the rule looks over the gaps.
      - alert: BridgeBeatsProviderUnavailable
        expr: |
          max by (provider, condition)
            (max_over_time(bridgebeats_provider_condition{condition=~"outage|rate_limit"}[2m])) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.provider }} has been held for 15 minutes: {{ $labels.condition }}."

      - alert: BridgeBeatsDeadLetters
        expr: max by (queue) (increase(bridgebeats_message_outcomes_total{outcome="dead"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Work on {{ $labels.queue }} kept failing and was given up."

      - alert: BridgeBeatsLagging
        expr: max by (role) (bridgebeats_lag_seconds) > 120
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.role }} is {{ $value | humanizeDuration }} behind."

      - alert: BridgeBeatsRadioBacklog
        expr: max(bridgebeats_queue_oldest_age_seconds{queue="radio"}) > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Probes have waited {{ $value | humanizeDuration }} for a writer."

      - alert: BridgeBeatsRadioSlowedDown
        expr: max(bridgebeats_radio_slowdown) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Stations are read {{ $value }} times less often, because the writers are behind."

      - alert: BridgeBeatsRadioProbesLost
        expr: max by (how) (increase(bridgebeats_radio_probes_lost_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Probes were lost ({{ $labels.how }}), so plays may be missing."

      - alert: BridgeBeatsRedisNearlyFull
        expr: max(bridgebeats_redis_used_bytes) / max(bridgebeats_redis_max_bytes > 0) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Redis is {{ $value | humanizePercentage }} full."
