release: python manage.py release
web: python manage.py web
worker: python manage.py worker
scheduler: python manage.py scheduler
prober: python manage.py prober
firehose: python manage.py firehose
bot: python manage.py bot
