id: fill-greetings
title: Put three greetings into the table greetings
criteria:
  - { type: sql_count, query: select count(distinct text) from greetings, min: 3 }
