suffix_group_id: true
