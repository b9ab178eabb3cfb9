-- What can be dropped only after the other files have replaced the views and functions that used it. A numbered
-- migration would need "cascade", which would also drop what users have built on those.

drop table if exists countersign.inbox;
