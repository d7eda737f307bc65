shop:
  target: duckdb
  outputs:
    duckdb: {type: duckdb, path: shop.duckdb, schema: analytics}
    # Parsing opens no connection.
    postgres: {type: postgres, host: 127.0.0.1, port: 1, user: nobody, password: unused, dbname: shop, schema: analytics}
