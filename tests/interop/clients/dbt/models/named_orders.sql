{{ config(materialized='view') }}
select o.*, c.name, {{ dbt.dateadd('day', 30, 'o.day') }} as due
from {{ ref('priced') }} o left join {{ ref('customers') }} c on c.id = o.customer_id
