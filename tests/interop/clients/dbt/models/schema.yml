models:
  - name: named_orders
    description: Orders with their customers' names
    columns:
      - name: id
        description: The order
        data_tests: [unique, not_null]
  - name: totals
    description: What each customer has spent
    columns:
      - name: customer_id
        description: The customer's number
        data_tests:
          - relationships:
              arguments: { to: "ref('orders')", field: customer_id }
          - accepted_values:
              arguments: { values: [1, 2, 3, 4], quote: false }
unit_tests:
  - name: a_day_sums_its_orders
    model: daily
    overrides: { macros: { is_incremental: false } }
    given:
      - input: ref('priced')
        format: sql
        rows: select date '2026-01-01' as day, explode(array(1.00, 2.00)) as amount
    expect:
      rows: [{ day: "2026-01-01", total: 3 }]
