format: jb-book
root: index
parts:
  - caption: Features
    chapters:
      - file: chapters/features
  - caption: Words as features
    chapters:
      - file: chapters/tfidf
      - file: chapters/top-words
      - file: chapters/why-the-log
  - caption: Galton's heights
    chapters:
      - file: chapters/galton-data
      - file: chapters/galton-line
      - file: chapters/rmse
      - file: chapters/two-parents
      - file: chapters/gender-dummy
  - caption: Categories
    chapters:
      - file: chapters/dummies
      - file: chapters/reference-category
  - caption: Interactions
    chapters:
      - file: chapters/interactions
      - file: chapters/t-statistics
      - file: chapters/group-lines
  - caption: Curves
    chapters:
      - file: chapters/polynomials
      - file: chapters/train-test
      - file: chapters/transformed-least-squares
      - file: chapters/any-transformation
  - caption: Judging and choosing features
    chapters:
      - file: chapters/residuals
      - file: chapters/cross-validation
      - file: chapters/pipelines
      - file: chapters/bins-splines-cycles
      - file: chapters/ridge-words
  - caption: Tuning and encoding
    chapters:
      - file: chapters/tuning
      - file: chapters/encoding
  - caption: Assignments
    chapters:
      - file: exercises/tfidf
      - file: exercises/galton
      - file: exercises/interactions
      - file: exercises/least-squares
      - file: exercises/pipelines
      - file: exercises/bikeshare
      - file: submit
  - caption: Reference
    chapters:
      - file: chapters/formula-sheet
      - file: chapters/glossary
      - file: chapters/data
      - file: chapters/teaching
      - file: chapters/acknowledgements
