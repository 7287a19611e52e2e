{{ config(severity='warn', store_failures=true, file_format='iceberg') }}
select id from {{ ref('orders') }} where amount > 50
