seeds:
  - name: books
    columns:
      - name: book_id
        data_tests: [not_null]
models:
  - name: shelf
    columns:
      - name: book_id
        description: Whenever this test would fail, so does the seed's, and `dbt build` skips this one.
        data_tests: [not_null]
      - name: price
        description: This test cannot fail, since the model's filter drops books that have no price.
        data_tests: [not_null]
