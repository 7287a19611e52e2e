{{ config(materialized='incremental', incremental_strategy='merge', unique_key='id',
          on_schema_change='append_new_columns') }}
select id, amount {% if is_incremental() %}, amount * 2 as twice {% endif %}
from {{ ref('priced') }}
