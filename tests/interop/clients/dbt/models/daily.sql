{{ config(materialized='incremental', incremental_strategy='insert_overwrite', partition_by='day') }}
select sum(amount) as total, day from {{ ref('priced') }} group by day
