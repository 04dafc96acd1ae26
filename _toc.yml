format: jb-book
root: book/index
defaults:
  numbered: 1
parts:
  - caption: Bounds on the leave-one-out error
    chapters:
      - file: book/bounds/svr
      - file: book/bounds/leave-one-out
      - file: book/bounds/radius-margin
      - file: book/bounds/span
      - file: book/bounds/certified
      - file: book/bounds/smoothness
      - file: book/bounds/gradients
      - file: book/bounds/search
      - file: book/bounds/why
  - caption: Other machines
    chapters:
      - file: book/machines/classification
      - file: book/machines/l1-svr
      - file: book/machines/bayesian
  - caption: The experiments, repeated
    chapters:
      - file: book/experiments/tables
      - file: book/experiments/tightness
  - caption: How many support vectors?
    chapters:
      - file: book/sparseness/question
      - file: book/sparseness/hinge
      - file: book/sparseness/examples
      - file: book/sparseness/squares
      - file: book/sparseness/counterexample
      - file: book/sparseness/schedules
      - file: book/sparseness/clean
      - file: book/sparseness/regression
      - file: book/sparseness/meeting
      - file: book/sparseness/small
      - file: book/sparseness/tools
  - caption: Beyond the papers
    chapters:
      - file: book/beyond/features
      - file: book/beyond/blend
      - file: book/beyond/intervals
      - file: book/beyond/l1
      - file: book/beyond/kinks
      - file: book/beyond/benchmark
      - file: book/beyond/speed
      - file: book/beyond/large
  - caption: Use it
    chapters:
      - file: book/use/own-data
      - file: book/use/classes
      - file: book/use/command-line
      - file: book/use/next-runs
      - file: book/use/export
  - caption: Check it
    chapters:
      - file: book/check/findings
      - file: book/check/verdicts
      - file: book/check/errata
      - file: book/check/claims
      - file: book/check/notation
      - file: book/check/api
      - file: book/check/model-file
      - file: book/check/contributing
      - file: book/check/bibliography
