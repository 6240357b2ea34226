{{ config(materialized='table') }}
select book_id, price from {{ ref('books') }} where price > 0
