{{ config(materialized='table') }}
select
  customer_id,
  count(*) as orders,
  sum(amount) as total,
  {{ dbt.bool_or('is_paid') }} as has_paid,
  {{ dbt.datediff('min(day)', 'max(day)', 'day') }} as days,
  {{ dbt.hash('customer_id') }} as code,
  rank() over (order by sum(amount) desc) as place
from {{ ref('named_orders') }}
group by 1
