plugins:
  extractors:
    - name: tap-chat
      select: [users.*, "!users.phone", rooms.title]
      config:
        api_key: hunter2-chat
        stream_maps:
          users:
            __alias__: people
            __filter__: not is_bot
            full_name: first + ' ' + last
    - name: tap-chat-eu
      inherit_from: tap-chat
    - name: tap-postgres
      load_schema: app
      select: [public-*.*, "!public-sessions.*"]
    - name: tap-snowflake
      select: ["*-people_report.full_name"]
