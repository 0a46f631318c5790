repos:
  shop:
    path: ../shop
    verify: sh test.sh
