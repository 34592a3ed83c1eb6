rule_files: [../../bridgebeats/monitoring/alerts.yml]
tests:
  - name: a day's linger and a moving backlog page nobody
    interval: 1m
    input_series:
      - {series: 'up{job="bridgebeats"}', values: 1x40}
      - {series: 'bridgebeats_queue_depth{queue="spotify",lane="bulk",reason="linger"}', values: 30x40}
      - {series: 'bridgebeats_queue_oldest_age_seconds{queue="spotify",lane="bulk",reason="linger"}', values: 80000+60x40}
      - {series: 'bridgebeats_message_outcomes_total{queue="spotify",outcome="done"}', values: 5x40}
      - {series: 'bridgebeats_queue_depth{queue="tidal",lane="background",reason="runnable"}', values: 900x40}
      - {series: 'bridgebeats_message_outcomes_total{queue="tidal",outcome="done"}', values: 0+60x40}
      - {series: 'bridgebeats_processes{role="prober"}', values: 0x40}
      - {series: bridgebeats_redis_used_bytes, values: 95x40}
      - {series: bridgebeats_redis_max_bytes, values: 0x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: every trouble at once
    interval: 1m
    input_series:
      - {series: 'up{job="bridgebeats"}', values: 0x40}
      - {series: 'bridgebeats_store_up{store="database"}', values: 0x40}
      - {series: 'bridgebeats_processes{role="worker"}', values: 0x40}
      - {series: 'bridgebeats_processes{role="firehose"}', values: 1x10}
      - {series: 'bridgebeats_queue_depth{queue="tidal",lane="interactive",reason="runnable"}', values: 3x40}
      - {series: 'bridgebeats_queue_oldest_age_seconds{queue="tidal",lane="interactive",reason="runnable"}', values: 0+60x40}
      - {series: 'bridgebeats_message_outcomes_total{queue="tidal",outcome="done"}', values: 5x40}
      - {series: 'bridgebeats_message_outcomes_total{queue="deezer",outcome="dead"}', values: 0+1x40}
      - {series: 'bridgebeats_provider_condition{provider="spotify",condition="denied"}', values: 1x40}
      - {series: 'bridgebeats_provider_condition{provider="deezer",condition="outage"}', values: 1x30 0 1x10}
      - {series: 'bridgebeats_lag_seconds{role="prober"}', values: 300x40}
      - {series: bridgebeats_redis_used_bytes, values: 95x40}
      - {series: bridgebeats_redis_max_bytes, values: 100x40}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 40m
        exp_samples: [{labels: "{}", value: 11}]
