# Prometheus alert rules for storejobs. They expect its processes to be scraped under the job name "storejobs".
# Every process reports the database's figures, so those take `max`. A process's own figures take `sum`.
groups:
  - name: storejobs
    rules:
      - alert: StorejobsAbsent
        expr: absent(up{job="storejobs"} == 1)
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No storejobs process answers, so the other rules see nothing.

      - alert: StorejobsDatabaseUnreachable
        expr: storejobs_database_up == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} cannot read the database.'

      - alert: StorejobsTypeUnserved
        expr: max by (job_type) (storejobs_concerns{kind="unserved"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'Jobs of "{{ $labels.job_type }}" are waiting, and no live node runs that type.'

      - alert: StorejobsEncryptionKeyMissing
        expr: max by (job_type) (storejobs_concerns{kind="encryptionKey"}) > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: 'Jobs of "{{ $labels.job_type }}" are held, because encryptionKeys lacks a key.'

      - alert: StorejobsJobsLate
        expr: max by (job_type) (storejobs_concerns{kind="late"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'Jobs of "{{ $labels.job_type }}" are late in {{ $value }} stores.'

      - alert: StorejobsScheduleOverdue
        expr: max by (job_type) (storejobs_concerns{kind=~"overdue|broken"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'A schedule of "{{ $labels.job_type }}" is overdue, or cannot be read.'

      - alert: StorejobsIntegrationDown
        expr: max by (job_type) (storejobs_concerns{kind="outage"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: 'Jobs of "{{ $labels.job_type }}" are held in {{ $value }} stores, because they keep failing.'

      - alert: StorejobsAttemptsFailing
        expr: |
          sum by (job_type) (rate(storejobs_failures_total[10m]))
            / sum by (job_type) (rate(storejobs_run_seconds_count[10m])) > 0.5
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of the attempts at "{{ $labels.job_type }}" fail.'

      - alert: StorejobsJobFailed
        expr: sum by (job_type) (increase(storejobs_failures_total{final="true"}[15m])) > 0
        labels:
          severity: info
        annotations:
          summary: 'A job of "{{ $labels.job_type }}" has failed for good.'
