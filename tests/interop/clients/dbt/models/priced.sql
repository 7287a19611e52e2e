{{ config(materialized='ephemeral') }}
select id, customer_id, day, cast(amount as decimal(9, 2)) as amount, is_paid
from {{ ref('orders') }}
