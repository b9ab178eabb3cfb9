id: fill-greetings
title: Add three greetings to the table greetings
agent: greeter
criteria:
  - { name: three are new, type: sql_count, query: select count(distinct text) from greetings, delta: true, min: 3 }
